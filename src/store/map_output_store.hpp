#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ids.hpp"
#include "base/sizes.hpp"
#include "sort/task_resources.hpp"
#include "store/file_segment.hpp"
#include "store/memory_segment.hpp"

namespace faro::detail {

/// A spool is stored like a shuffle, but each of its outputs is read by itself, so they never share a file.
enum class OutputKind { kShuffle, kSpool };

/// Which output a task writes.
struct OutputName {
  ShuffleId shuffle = 0;
  int map = 0;
  OutputKind kind = OutputKind::kShuffle;
  /// The least that its index has. A spool may have more.
  int partitions = 0;
};

constexpr IdRange kAllMaps{0, std::numeric_limits<int>::max()};

struct StoreLimits {
  /// The pool may allow less.
  std::uint64_t most_memory_bytes = std::numeric_limits<std::uint64_t>::max();
  /// As FileSize::least_bytes.
  std::uint64_t file_bytes = 2 * kMiB;
  /// How many files may stay open between reads.
  int open_files = 0;
};

/// Keeps one rank's map outputs: in memory while the pool can spare it, and in scratch when the pool asks for the room.
/// Outputs whose blocks are small are then written together, so that a reducer's read covers many maps.
///
/// Under a checkpoint every output is a file of its own in a shared directory, where the store finds those of other
/// ranks and earlier runs too. Thread-safe. It is the pool's evictor for as long as it lives.
class MapOutputStore {
 public:
  MapOutputStore(Scratch& scratch, MemoryPool& pool, const StoreLimits& limits);
  MapOutputStore(const MapOutputStore&) = delete;
  MapOutputStore& operator=(const MapOutputStore&) = delete;
  ~MapOutputStore();

  [[nodiscard]] bool is_shared() const { return !scratch_.shared_directory().empty(); }

  // For a MapOutputWriter.
  /// False where the output would only be copied once more on its way to a file.
  [[nodiscard]] bool wants_in_memory(ShuffleId shuffle) const;
  [[nodiscard]] SegmentWriter make_writer(const OutputName& name) const;
  /// Each makes its argument the map's output, and returns its partitions' sizes. If an earlier attempt's output is
  /// whole, that one stays instead, and its sizes are returned.
  [[nodiscard]] std::vector<std::uint64_t> commit(const OutputName& name, std::shared_ptr<MemorySegment> segment);
  [[nodiscard]] std::vector<std::uint64_t> commit(const OutputName& name, std::vector<StagedFile> files);

  /// Those that hold any of `maps`, by the first of those that each holds.
  [[nodiscard]] std::vector<SegmentPtr> segments(ShuffleId shuffle, IdRange maps) const;
  /// Under a checkpoint: makes known an output that the tracker says is in the directory.
  void add_shared(ShuffleId shuffle, int map);
  /// For when other ranks may have replaced files that are open here.
  void reopen_shared();

  /// Merges files that have less than `least_read_bytes` for each partition, in one pass, while nothing reads them.
  /// What cannot be merged stays as it is.
  void merge_files(const TaskResources& task, ShuffleId shuffle, std::uint64_t least_read_bytes);

  // For outputs that are needed no more. Their files stay under a checkpoint, and if scratch is kept.
  void remove(ShuffleId shuffle, IdRange maps);
  /// Freeing blocks that have reached the disk can take seconds. So unless the caller `waits` for the room, another
  /// thread does it, and a call that finds that thread busy does nothing.
  void remove_partitions_before(ShuffleId shuffle, int end, bool waits);

  /// Discards the `damaged` outputs with all that share their files, and those of `suspect` that are not whole. Returns
  /// which of `suspect` went.
  [[nodiscard]] std::vector<int> audit(ShuffleId shuffle, std::span<const int> damaged, std::vector<int> suspect);

 private:
  struct Shuffle {
    OutputKind kind = OutputKind::kShuffle;
    int partitions = 0;
    /// By map.
    std::map<int, SegmentPtr> segments;
    std::size_t memory_bytes = 0;
    /// Of all the outputs that have been committed.
    std::uint64_t committed_bytes = 0;
    std::uint64_t committed_blocks = 0;
    bool has_overflowed = false;

    [[nodiscard]] bool has_small_blocks() const;
    void put(const SegmentPtr& segment);
    void erase(const Segment& segment);
  };

  std::vector<std::uint64_t> commit(const OutputName& name, std::vector<std::uint64_t> sizes,
                                    const std::function<SegmentPtr()>& publish);
  [[nodiscard]] SegmentPtr find(ShuffleId shuffle, int map) const;
  [[nodiscard]] std::optional<OutputKind> kind_of(ShuffleId shuffle) const;
  [[nodiscard]] SegmentPtr shared_segment(ShuffleId shuffle, int map);
  void finish_removal();
  void discard(ShuffleId shuffle, const SegmentPtr& segment);
  [[nodiscard]] bool keeps_files() const { return scratch_.keeps_files() || is_shared(); }
  [[nodiscard]] std::string file_name(const OutputName& name) const;

  /// Writes out some of the shuffle that has most in memory. False if none has any.
  bool evict();
  /// `change_mutex_` must be held for these.
  void write_out(ShuffleId shuffle, IdRange maps);
  void replace_by_merged(const OutputName& name, std::span<const SegmentPtr> segments, std::span<char> read_ahead,
                         const std::function<void()>& check);
  void keep_as_files(ShuffleId shuffle, IdRange maps) noexcept;

  Scratch& scratch_;
  MemoryPool& pool_;
  const StoreLimits limits_;
  FileCache cache_;

  /// Held while segments are written out, merged or removed, which readers and commits do not wait for. It is taken
  /// before `mutex_`, and never by a thread that may ask the pool for memory meanwhile.
  std::mutex change_mutex_;
  int merged_segments_ = 0;
  std::mutex removal_mutex_;
  std::future<void> removal_;
  /// Held while an attempt learns whether it is the first.
  std::mutex commit_mutex_;
  mutable std::mutex mutex_;
  std::map<ShuffleId, Shuffle> shuffles_;
};

}  // namespace faro::detail
