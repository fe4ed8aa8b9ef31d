// Word-at-a-time work on keys. All of it may read up to kRecordPadding bytes past a key's end.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "faro/detail/records.hpp"

namespace faro::detail {

__extension__ using Uint128 = unsigned __int128;

/// How many records ahead a loop asks for one that is not in the cache.
constexpr std::size_t kPrefetchDistance = 16;

constexpr std::size_t kShortKeyBytes = 16;

/// A key's first 16 bytes, as they lie in memory, with zeros for those that it lacks.
struct ShortKey {
  std::uint64_t first;
  std::uint64_t second;
};

/// Lengths are seldom predictable, so one mask slides by the length: compilers turn a choice for each word into a
/// branch. `size` is at most kShortKeyBytes.
[[nodiscard]] inline ShortKey load_short_key(const char* bytes, std::size_t size) {
  static constexpr std::array<std::uint64_t, 4> kOnesThenZeros = {~0ULL, ~0ULL, 0, 0};
  const char* const mask = reinterpret_cast<const char*>(kOnesThenZeros.data()) + kShortKeyBytes - size;
  return {load<std::uint64_t>(bytes) & load<std::uint64_t>(mask),
          load<std::uint64_t>(bytes + 8) & load<std::uint64_t>(mask + 8)};
}

/// A key's first 8 bytes as a number. Where two prefixes differ, they are in the order of their keys.
[[nodiscard]] inline std::uint64_t prefix64(std::string_view key) {
  return swap_bytes(load_short_key(key.data(), std::min(key.size(), kShortKeyBytes)).first);
}

[[nodiscard]] inline Uint128 prefix128(std::string_view key) {
  const auto [first, second] = load_short_key(key.data(), std::min(key.size(), kShortKeyBytes));
  return Uint128{swap_bytes(first)} << 64 | swap_bytes(second);
}

/// How many of the first `limit` bytes are alike.
[[nodiscard]] inline std::size_t common_prefix_size(const char* left, const char* right, std::size_t limit) {
  for (std::size_t at = 0; at < limit; at += 8) {
    const std::uint64_t difference = load<std::uint64_t>(left + at) ^ load<std::uint64_t>(right + at);
    if (difference != 0) return std::min(limit, at + static_cast<std::size_t>(std::countr_zero(difference)) / 8);
  }
  return limit;
}

[[nodiscard]] inline bool same_key(std::string_view left, std::string_view right) {
  if (left.size() > kShortKeyBytes) return left == right;
  const ShortKey ours = load_short_key(left.data(), left.size());
  const ShortKey theirs = load_short_key(right.data(), left.size());
  return ((left.size() ^ right.size()) | (ours.first ^ theirs.first) | (ours.second ^ theirs.second)) == 0;
}

/// Copies `size` bytes, and may overwrite kRecordPadding after them.
inline void copy_padded(char* to, const char* from, std::size_t size) {
  if (size <= kRecordPadding) {
    std::memcpy(to, from, kRecordPadding);
  } else {
    std::memcpy(to, from, size);
  }
}

}  // namespace faro::detail
