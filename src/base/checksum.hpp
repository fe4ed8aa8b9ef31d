#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace faro::detail {

/// XXH3 of `head` followed by `tail`, with the widest vectors that this processor has.
[[nodiscard]] std::uint64_t checksum(std::uint64_t seed, std::string_view head, std::string_view tail = {});

/// The checksum, with seed 0, of bytes that come in pieces. It does not depend on where they are cut.
class RunningChecksum {
 public:
  RunningChecksum();
  RunningChecksum(const RunningChecksum&) = delete;
  RunningChecksum& operator=(const RunningChecksum&) = delete;
  ~RunningChecksum();

  void add(std::string_view bytes);
  [[nodiscard]] std::uint64_t value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace faro::detail
