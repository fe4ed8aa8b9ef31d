#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "shuffle/block_client.hpp"
#include "shuffle/map_output_tracker.hpp"
#include "shuffle/peer_blocks.hpp"
#include "sort/task_resources.hpp"
#include "storage/byte_source.hpp"

namespace faro::detail {

struct FetchLimits {
  /// A rank's own chunks cost no message, so they are small enough to stay in the cache until they are read.
  static constexpr std::size_t kMostLocalChunkBytes = 512 * kKiB;

  /// The most that a task has asked for and not yet read, over all ranks.
  std::size_t window_bytes = 0;
  /// The most in one chunk. It is the same on every rank.
  std::size_t chunk_bytes = 0;
  std::size_t blocks_in_chunk = 0;

  /// The sizes of the one or two buffers for a remote rank that has about `bytes`, and is one of `ranks` that have any.
  [[nodiscard]] std::array<std::size_t, 2> buffers_for(std::uint64_t bytes, std::size_t ranks) const;
};

/// A rank's way to every map output.
struct BlockAccess {
  MapOutputTracker& tracker;
  MapOutputStore& store;
  BlockClient& client;
  FetchLimits limits;
};

/// Some partitions of some map outputs.
struct BlockRange {
  ShuffleId shuffle = 0;
  IdRange maps;
  IdRange partitions;
};

/// Delivers the blocks of a range as bytes, however large they are: partition by partition, and within each in map
/// order.
///
/// Every rank that has any is asked at once, for all that it has. That takes one request if it fits the rank's part of
/// the window. The tracker says which blocks there must be, so none can go missing unnoticed.
class ShuffleBlockFetcher final : public ByteSource {
 public:
  struct Block {
    BlockId id;
    int rank = 0;
    /// Without what was skipped.
    std::uint64_t size_bytes = 0;
  };

  /// A fetcher that starts `again_from` a position follows one that met damage there.
  ShuffleBlockFetcher(const TaskResources& task, const BlockAccess& access, const BlockRange& range,
                      std::optional<BlockPosition> again_from = {});
  ShuffleBlockFetcher(const ShuffleBlockFetcher&) = delete;
  ShuffleBlockFetcher& operator=(const ShuffleBlockFetcher&) = delete;

  /// False after the last. The block before must have been read to its end. This and the reads throw CorruptData, and
  /// block() is then the one at fault.
  [[nodiscard]] bool next_block();
  [[nodiscard]] const Block& block() const { return block_; }

  /// From the current block.
  std::size_t read(std::span<char> into) override;
  std::string_view borrow(std::size_t size) override;

 private:
  void ask_peers(const ChunkRequest& request);
  [[nodiscard]] Chunk::Piece& current_piece();
  std::string_view take(Chunk::Piece& piece, std::size_t size);

  const TaskResources& task_;
  const BlockAccess& access_;
  const BlockRange range_;
  const BlockId first_;
  Buffer buffers_;
  std::map<int, PeerBlocks> peers_;

  /// Those of the current block's partition that are still to come, last first.
  std::vector<MapLocation> coming_;
  Block block_;
  PeerBlocks* peer_ = nullptr;
  std::uint64_t unread_bytes_ = 0;
};

}  // namespace faro::detail
