// A chunk is a rank's answer to one request for blocks: a header, and then directories, each followed by its blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/checksum.hpp"
#include "base/ids.hpp"
#include "store/block_directory.hpp"

namespace faro::detail {

/// A place among a rank's blocks, which lie in the order of their ids.
struct BlockPosition {
  BlockId id;
  std::uint64_t offset = 0;
};

/// Asks for a rank's blocks of some maps, from a position up to a partition. The rank keeps nothing between requests.
struct ChunkRequest {
  ShuffleId shuffle = 0;
  IdRange maps;
  BlockPosition from;
  int end_partition = 0;
  std::size_t most_blocks = 0;
  /// Makes the rank list blocks one by one, and not send a file's directories as they are stored. It then notices a
  /// damaged directory, and leaves that file out.
  bool verifies = false;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& maps& from.id.partition& from.id.map& from.offset& end_partition& most_blocks& verifies;
  }
};

/// Enough for a chunk to hold a part of one block.
constexpr std::size_t kLeastChunkRoomBytes = 128;

/// Starts a chunk, as it lies in memory. The fault's text follows the blocks.
struct ChunkHeader {
  BlockPosition next;
  /// How much of the block at `next` is left for later chunks, if this one has some of it.
  std::uint64_t left_bytes = 0;
  std::uint32_t block_bytes = 0;
  std::uint32_t fault_bytes = 0;
  std::uint64_t checksum = 0;

  [[nodiscard]] std::uint64_t compute_checksum(std::string_view fault) const {
    return detail::checksum(0, {reinterpret_cast<const char*>(this), offsetof(ChunkHeader, checksum)}, fault);
  }
};
static_assert(sizeof(ChunkHeader) + directory_bytes(1) < kLeastChunkRoomBytes);

/// A chunk that has been verified, as far as its directories. It borrows its bytes.
struct Chunk {
  /// Of one block.
  struct Piece {
    BlockId id;
    /// From the piece's start to the block's end. If that is more than the piece, the next chunk goes on.
    std::uint64_t remaining_bytes = 0;
    std::string_view bytes;
  };

  /// Throws CorruptData.
  [[nodiscard]] static Chunk parse(std::string_view bytes);

  /// In the order of their ids.
  std::vector<Piece> pieces;
  /// Where the next request starts.
  BlockPosition next;
  std::string_view fault;
};

}  // namespace faro::detail
