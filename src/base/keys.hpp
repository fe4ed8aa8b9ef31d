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

/// Up to the first 8 of `size` bytes, as they lie in memory, with zeros for the rest. Lengths are seldom predictable,
/// so this does not branch.
[[nodiscard]] inline std::uint64_t load_masked(const char* bytes, std::size_t size) {
  static constexpr std::array<std::uint64_t, 9> kMasks = {
      0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, 0xFFFFFFFFFFFFFFFF};
  return load<std::uint64_t>(bytes) & kMasks[std::min<std::size_t>(size, 8)];
}

/// The 8 bytes after those of load_masked().
[[nodiscard]] inline std::uint64_t load_second_masked(const char* bytes, std::size_t size) {
  return load_masked(bytes + 8, std::max<std::size_t>(size, 8) - 8);
}

/// A key's first 8 bytes as a number. Where two prefixes differ, they are in the order of their keys.
[[nodiscard]] inline std::uint64_t prefix64(std::string_view key) {
  return swap_bytes(load_masked(key.data(), key.size()));
}

[[nodiscard]] inline Uint128 prefix128(std::string_view key) {
  return Uint128{prefix64(key)} << 64 | swap_bytes(load_second_masked(key.data(), key.size()));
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
  if (left.size() != right.size()) return false;
  if (left.size() > 16) return left == right;
  const std::size_t size = left.size();
  return ((load_masked(left.data(), size) ^ load_masked(right.data(), size)) |
          (load_second_masked(left.data(), size) ^ load_second_masked(right.data(), size))) == 0;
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
