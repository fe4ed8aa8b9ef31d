#pragma once

#include <fmt/format.h>

#include <string>

#include "faro/detail/bytes.hpp"

namespace faro::test {

/// The words from `first` on of an endless text in which none comes twice. Each is followed by a space.
inline std::string words_from(std::uint64_t first, std::uint64_t count) {
  std::string text;
  for (std::uint64_t word = first; word < first + count; ++word) text += fmt::format("{:x} ", detail::mix(word) >> 16);
  return text;
}

}  // namespace faro::test
