// A chunk is a rank's answer to one request for blocks: a header, and then directories, each followed by its blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/map_output_store.hpp"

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
  /// Has the rank verify the directories of its files, so that it can leave out a file whose directory is damaged.
  bool verifies = false;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& maps& from.id.partition& from.id.map& from.offset& end_partition& most_blocks& verifies;
  }
};

/// Enough for a chunk to hold a part of one block.
constexpr std::size_t kLeastChunkRoomBytes = 128;

/// Fills `into` with as many of the blocks as fit, and returns its size. The blocks of a segment that cannot be read
/// are left out, and the chunk says why. Whole partitions take one read for each segment.
[[nodiscard]] std::size_t write_chunk(const MapOutputStore& store, const ChunkRequest& request, std::span<char> into);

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
