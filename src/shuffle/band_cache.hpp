#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "memory/memory_pool.hpp"
#include "shuffle/band.hpp"

namespace faro::detail {

/// A rank's bands, for shuffles of tiny blocks. The first task that needs one loads it. Thread-safe.
class BandCache {
 public:
  explicit BandCache(MemoryPool& pool);

  /// For a pool with so many MemoryPool::cache_bytes().
  [[nodiscard]] static std::size_t least_band_bytes(std::size_t cache_bytes);
  /// It changes only in add_shuffle(), when no task runs, so it needs no lock.
  [[nodiscard]] std::size_t band_bytes() const { return band_bytes_; }

  /// No task may be running. The cache has its part of the pool until every shuffle that was added has been removed.
  /// False if the plan has left no room.
  [[nodiscard]] bool add_shuffle(ShuffleId shuffle);
  void remove_shuffle(ShuffleId shuffle);

  /// The records of `range`, from a band that has them, or else from a new one of as much of `wanted` as no other has.
  /// Null where the task should fetch them itself. All of a shuffle's tasks must ask for ranges of one size.
  [[nodiscard]] std::unique_ptr<RecordStream> open(const TaskResources& task, const BlockStore& store,
                                                   const BlockRange& range, IdRange wanted);

 private:
  class Use;

  /// For a join's two sides, or for threads that are not yet all in the next band. One thread with one shuffle has a
  /// single band in the room of both.
  static constexpr std::size_t kMostSlots = 2;

  struct Slot {
    enum class State { kLoading, kLoaded, kFailed };

    std::optional<Band> band;
    BlockRange range;
    State state = State::kFailed;
    int users = 0;
    std::uint64_t last_open = 0;
  };

  /// The mutex must be held. Null if there is none, or if `wanted` shrinks to no more than `range`.
  [[nodiscard]] Slot* claim_slot(const BlockRange& range, IdRange wanted);

  const MemoryPool& pool_;
  std::size_t band_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable loaded_;
  MemoryPool::SetAside memory_;
  std::set<ShuffleId> shuffles_;
  std::vector<Slot> slots_;
  std::uint64_t opens_ = 0;
};

}  // namespace faro::detail
