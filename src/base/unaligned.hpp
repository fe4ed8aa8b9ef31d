#pragma once

#include <array>
#include <bit>

namespace faro::detail {

/// A number at any address, so that the states of a group lie side by side without padding.
template <class T>
class Unaligned {
 public:
  [[nodiscard]] T get() const { return std::bit_cast<T>(bytes_); }
  void set(T value) { bytes_ = std::bit_cast<Bytes>(value); }
  void add(T amount) { set(get() + amount); }

 private:
  using Bytes = std::array<char, sizeof(T)>;

  Bytes bytes_{};
};

}  // namespace faro::detail
