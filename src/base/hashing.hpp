#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

#include "base/keys.hpp"

namespace faro::detail {

/// Decides a key's partition. It is XXH3 with seed 0, and never changes between releases.
[[nodiscard]] inline std::uint64_t partition_hash(std::string_view key) { return XXH3_64bits(key.data(), key.size()); }

/// The partition of a hash. It keeps the order of `bits`, and needs no division.
[[nodiscard]] inline std::uint32_t scale_hash(std::uint64_t bits, int partitions) {
  return static_cast<std::uint32_t>(Uint128{bits} * static_cast<std::uint32_t>(partitions) >> 64);
}

/// Decides a key's slot in a table. It is unrelated to partition_hash(), or the keys of one partition would crowd
/// into a few slots. The key must be padded.
[[nodiscard, gnu::always_inline]] inline std::uint64_t table_hash(std::string_view key) {
  constexpr std::uint64_t kSeed = 0x2545F4914F6CDD1D;
  if (key.size() > kShortKeyBytes) return XXH3_64bits_withSeed(key.data(), key.size(), kSeed);
  // XXH3 branches on the length, which mispredicts on words.
  const auto fold = [](std::uint64_t bits, std::uint64_t odd) {
    const Uint128 product = Uint128{bits} * odd;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  };
  const auto [first, second] = load_short_key(key.data(), key.size());
  return fold((fold(first ^ kSeed, 0x9E3779B97F4A7C15) + key.size()) ^ second, 0xD1342543DE82EF95);
}

}  // namespace faro::detail
