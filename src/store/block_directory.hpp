// Where blocks of several maps lie together, a directory comes first and says whose each is. docs/formats.md gives the
// layout, which data files and the answers to fetches share.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "faro/detail/bytes.hpp"
#include "storage/frame.hpp"

namespace faro::detail {

/// What one map task wrote for one partition. Readers deliver blocks in this order.
struct BlockId {
  int partition = 0;
  int map = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): the check mistakes the comparison with 0 for one of a pointer.
  friend std::strong_ordering operator<=>(const BlockId&, const BlockId&) = default;
};

/// Stored as it lies in memory.
struct DirectoryEntry {
  BlockId id;
  std::uint64_t size_bytes = 0;
};

/// A directory is a frame that has this in place of a codec.
constexpr Codec kDirectoryCodec{2};

[[nodiscard]] constexpr std::size_t directory_bytes(std::size_t entries) {
  return sizeof(FrameHeader) + entries * sizeof(DirectoryEntry);
}

/// `into` needs directory_bytes().
void write_directory(std::span<const DirectoryEntry> entries, char* into);

/// A directory that has been verified. It borrows its bytes.
class Directory {
 public:
  /// The size of the directory whose header starts `bytes`. Throws CorruptData if that is none.
  [[nodiscard]] static std::size_t size_of(std::string_view bytes);

  /// `bytes` may go on past it. Throws CorruptData unless it is whole.
  explicit Directory(std::string_view bytes);

  [[nodiscard]] std::size_t size() const { return entries_.size() / sizeof(DirectoryEntry); }
  [[nodiscard]] DirectoryEntry operator[](std::size_t index) const {
    return load<DirectoryEntry>(&entries_[index * sizeof(DirectoryEntry)]);
  }

 private:
  std::string_view entries_;
};

}  // namespace faro::detail
