#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "faro/detail/records.hpp"
#include "memory/mapping.hpp"
#include "shuffle/shuffle_block_fetcher.hpp"

namespace faro::detail {

/// The blocks of several neighbouring reduce tasks, in memory. They lie side by side in each map output, so all are
/// fetched for the calls and messages that one task would cost. One thread loads it, and then any may read it.
class Band {
 public:
  /// What a block of one frame takes, at most, besides its bytes.
  static constexpr std::size_t kBytesPerBlock = 40;

  explicit Band(std::size_t capacity_bytes) : memory_(Mapping::size_for(capacity_bytes)), capacity_(capacity_bytes) {}

  /// Replaces the content. Each task reads `task_partitions` of the range. False if the blocks do not fit, or if any is
  /// missing or damaged: each task then fetches its own, and meets the fault only if it is its own.
  [[nodiscard]] bool load(const TaskResources& task, const BlockStore& store, const BlockRange& range,
                          int task_partitions);

  /// The records of the task that starts at `partition`, in map order. They count as that task's fetches.
  [[nodiscard]] std::unique_ptr<RecordStream> open(const TaskResources& task, const BlockStore& store,
                                                   int partition) const;

 private:
  class Stream;

  /// A verified frame, in the list of its task's. It lies in the memory too, after its block.
  struct Link {
    const Link* next = nullptr;
    std::string_view frame;
    int rank = 0;
  };

  static_assert(sizeof(Link) + alignof(Link) <= kBytesPerBlock);

  struct Chain {
    const Link* first = nullptr;
    Link* last = nullptr;
  };

  [[nodiscard]] bool add_block(ShuffleBlockFetcher& fetcher, const ShuffleBlockFetcher::Block& block);
  /// Null if there is no room.
  [[nodiscard]] char* take(std::size_t bytes);
  [[nodiscard]] std::size_t task_of(int partition) const;

  const Mapping memory_;
  const std::size_t capacity_;
  std::size_t used_bytes_ = 0;
  BlockRange range_;
  int task_partitions_ = 1;
  std::vector<Chain> chains_;
};

}  // namespace faro::detail
