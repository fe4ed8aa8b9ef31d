#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "shuffle/block_client.hpp"
#include "shuffle/index_shuffle_block_resolver.hpp"
#include "shuffle/map_output_tracker.hpp"
#include "sort/task_resources.hpp"
#include "storage/byte_source.hpp"

namespace faro::detail {

struct FetchLimits {
  /// The most that a task has asked for and not yet read.
  std::size_t window_bytes = 0;
  /// The most in one request. It is the same on every rank.
  std::size_t chunk_bytes = 0;
  std::size_t blocks_in_request = 0;
  std::size_t requests = 0;
};

class BandCache;

/// A rank's way to every map output.
struct BlockStore {
  MapOutputTracker& tracker;
  IndexShuffleBlockResolver& resolver;
  BlockClient& client;
  BandCache& bands;
  FetchLimits limits;
};

/// Some partitions of some map outputs.
struct BlockRange {
  ShuffleId shuffle = 0;
  IdRange maps;
  IdRange partitions;
};

/// Notes in a task's metrics that it has been given so many bytes of a shuffle from `rank`.
void count_fetch(const TaskResources& task, const BlockClient& client, ShuffleId shuffle, int rank,
                 std::uint64_t bytes);

/// Delivers the blocks of a range in map order, as bytes, however large they are.
///
/// Remote bytes are fetched ahead in waves. A wave is the next fifth of a window, asked of all its peers at once.
/// Local blocks are read from disk meanwhile.
class ShuffleBlockFetcher final : public ByteSource {
 public:
  struct Block {
    int map = 0;
    int rank = 0;
    Extent extent;
  };

  /// The first block is given without its first `skipped_bytes`.
  ShuffleBlockFetcher(const TaskResources& task, const BlockStore& store, const BlockRange& range,
                      std::uint64_t skipped_bytes = 0);
  ShuffleBlockFetcher(const ShuffleBlockFetcher&) = delete;
  ShuffleBlockFetcher& operator=(const ShuffleBlockFetcher&) = delete;

  /// Null after the last. The block before must have been read to its end.
  [[nodiscard]] const Block* next_block();

  /// Reads from the current block. It is short only if the block is not whole.
  std::size_t read(std::span<char> into) override;

 private:
  /// A piece of one block, and where in a wave it arrives.
  struct Slice {
    int rank = 0;
    BlockPiece piece;
    std::size_t request = 0;
    std::size_t offset = 0;
  };

  struct Request {
    std::size_t offset = 0;
    std::shared_future<std::size_t> received;
  };

  struct Wave {
    explicit Wave(Buffer buffer) : buffer(std::move(buffer)) {}
    Wave(const Wave&) = delete;
    Wave& operator=(const Wave&) = delete;
    /// Waits for what is still on its way into the buffer.
    ~Wave();

    Buffer buffer;
    std::vector<Request> requests;
    std::deque<Slice> slices;
  };

  void locate_blocks(const std::vector<MapLocation>& locations);
  void start_wave(Buffer buffer);
  void cut_slices(Wave& wave);
  void request_slices(Wave& wave);
  std::size_t read_remote(std::span<char> into);

  const TaskResources& task_;
  const BlockStore& store_;
  const BlockRange range_;
  std::vector<Block> blocks_;
  std::size_t next_block_ = 0;
  std::optional<FileRange> local_;

  /// The first remote byte that is in no wave yet.
  std::size_t unrequested_block_ = 0;
  std::uint64_t unrequested_offset_ = 0;
  std::deque<Wave> waves_;
};

}  // namespace faro::detail
