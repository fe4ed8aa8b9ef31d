#pragma once

#include <array>
#include <cstddef>
#include <future>
#include <optional>
#include <span>

#include "faro/metrics.hpp"
#include "shuffle/block_client.hpp"
#include "store/chunk.hpp"
#include "store/map_output_store.hpp"

namespace faro::detail {

/// The blocks that one rank has for a reader, in order, a chunk at a time. For that reader's task.
///
/// A remote rank is asked for the first chunk at once. With a second buffer, it is asked for each later chunk while the
/// one before is read. This rank's own chunks are made when they are needed.
class PeerBlocks {
 public:
  /// The second buffer may be empty. Both must outlive this.
  PeerBlocks(const MapOutputStore& store, BlockClient& client, Metrics& metrics, int rank, const ChunkRequest& request,
             std::array<std::span<char>, 2> buffers);
  PeerBlocks(const PeerBlocks&) = delete;
  PeerBlocks& operator=(const PeerBlocks&) = delete;
  /// Waits for what is still on its way into a buffer.
  ~PeerBlocks();

  /// The rest of a block in the latest chunk, or in the next if that has no more of it. Blocks before it are passed
  /// over: they are of attempts that lost. Throws CorruptData if the rank does not have it, or a chunk is damaged.
  [[nodiscard]] Chunk::Piece& piece_of(BlockId id);

 private:
  void ask();
  void take_next_chunk();

  const MapOutputStore& store_;
  BlockClient& client_;
  Metrics& metrics_;
  const int rank_;
  /// For the chunk after the latest.
  ChunkRequest request_;
  /// The first is the next chunk's.
  std::array<std::span<char>, 2> buffers_;
  std::optional<std::future<std::size_t>> asked_;
  Chunk chunk_;
  std::size_t next_piece_ = 0;
  std::string fault_;
};

}  // namespace faro::detail
