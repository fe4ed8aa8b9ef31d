#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "faro/key.hpp"

namespace faro::detail {

/// Writes an encoding in which no value is the start of another. Inverting its bytes then reverses its order.
class KeyBytes {
 public:
  KeyBytes(KeyWriter& key, bool inverted) : key_(key), inverted_(inverted) {}

  template <class Unsigned>
  requires std::is_unsigned_v<Unsigned>
  void add(Unsigned bits) const { key_.add(inverted_ ? static_cast<Unsigned>(~bits) : bits); }

  void add_byte(int byte) const { add(static_cast<std::uint8_t>(byte)); }

  /// For a magnitude, of which more is lower if the number is negative.
  [[nodiscard]] KeyBytes inverted_if(bool negative) const { return {key_, inverted_ != negative}; }

 private:
  KeyWriter& key_;
  bool inverted_;
};

}  // namespace faro::detail
