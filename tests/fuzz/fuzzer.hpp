#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace faro::test {

/// Each fuzzer defines this.
void fuzz(std::string_view input);

/// libFuzzer saves the input that aborts.
inline void require(bool holds) {
  if (!holds) std::abort();
}

}  // namespace faro::test

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's name, once in each program
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  faro::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
