#pragma once

#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {

/// How many of `count` entries have `level`. Without an array, all have.
[[nodiscard]] inline std::size_t count_level(const std::uint8_t* levels, std::size_t count, std::uint8_t level) {
  if (levels == nullptr) return count;
  std::uint32_t found = 0;
  for (std::size_t at = 0; at < count; ++at) found += levels[at] == level ? 1 : 0;
  return found;
}

/// The first entry that has `level` after so many `others` have had it, or else `count`.
[[nodiscard]] inline std::size_t find_level(const std::uint8_t* levels, std::size_t count, std::uint8_t level,
                                            std::size_t others) {
  if (levels == nullptr) return std::min(others, count);
  std::size_t at = 0;
  while (at < count && (levels[at] != level || others-- != 0)) ++at;
  return at;
}

/// Some whole rows of a leaf, as they are stored: an entry for each value, null or empty list. It owns nothing.
struct LeafRows {
  std::size_t rows = 0;
  std::size_t entries = 0;
  /// Each is null if the leaf's greatest such level is zero.
  std::uint8_t* definitions = nullptr;
  std::uint8_t* repetitions = nullptr;
  /// Of the entries that are not null.
  std::size_t values = 0;
  char* raw = nullptr;

  [[nodiscard]] unsigned definition(std::size_t entry) const { return definitions != nullptr ? definitions[entry] : 0; }
  [[nodiscard]] unsigned repetition(std::size_t entry) const { return repetitions != nullptr ? repetitions[entry] : 0; }

  /// Removes the first `count` rows, and returns them.
  [[nodiscard]] LeafRows take_first(const Leaf& leaf, std::size_t count) {
    if (count == rows) return std::exchange(*this, {});
    LeafRows first = *this;
    rows -= first.rows = count;
    entries -= first.entries = find_level(repetitions, entries, 0, count);
    values -= first.values = count_level(definitions, first.entries, leaf.max_definition);
    raw += first.values * leaf.width;
    if (definitions != nullptr) definitions += first.entries;
    if (repetitions != nullptr) repetitions += first.entries;
    return first;
  }
};

}  // namespace faro::detail::parquet
