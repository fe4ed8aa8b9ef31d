#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "dataset/engine.hpp"
#include "dataset/key_probe.hpp"
#include "dataset/spool.hpp"
#include "shuffle/range_bounds.hpp"

namespace faro::detail {

/// What is fixed about a shuffle before its map stage runs. It is the same on every rank.
struct ShufflePlan {
  int partitions = 0;
  /// Empty unless the keys are cut into ranges.
  std::vector<KeySample> bounds;
  Codec codec = Codec::kNone;
  Codec spill_codec = Codec::kNone;
};

/// One shuffle of a dataset. Once it has run, it can be read any number of times.
class Shuffle {
 public:
  /// Collective, since it takes the shuffle's number.
  Shuffle(Engine& engine, ShuffleSpec spec);

  /// Collective, once. It measures the feed, plans, runs the map stage, and revises the layout from the true sizes. The
  /// feed's node must be prepared. If neither the spec nor a setting fixes the number of partitions, it is a multiple
  /// of `multiple`.
  void run(const FeedPtr& feed, int multiple);

  [[nodiscard]] ShuffleId id() const { return files_.id(); }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::unique_ptr<RecordStream> open(const TaskResources& task, IdRange partitions,
                                                   std::optional<IdRange> maps = {}) const;

  /// As Node::release_before(), for this rank's files.
  void release_before(int end);
  /// Lets go of the feed. From now on a lost map output is an error.
  void drop_lineage() { lineage_.reset(); }

 private:
  [[nodiscard]] KeyProbe measure(const FeedPtr& feed, int multiple, std::optional<Spool>& spool);
  [[nodiscard]] ShufflePlan plan(KeyProbe input, int multiple) const;
  void run_map_stage(const FeedPtr& feed, const Spool* spool);
  void merge_small_files() const;
  void coalesce(int multiple);

  Engine& engine_;
  const ShuffleSpec spec_;
  ShuffleFiles files_;
  MemoryPool::SetAside memory_;
  std::unique_ptr<RangeBounds> bounds_;
  ShuffleHandle handle_;
  Layout layout_;
  /// How many of the partitions that were written make one of the layout's.
  int coalesced_ = 1;
  std::optional<Lineage> lineage_;
  /// Whether tasks must wait for the room that removing files gives back.
  bool is_room_short_ = false;
  std::atomic<bool> is_spent_ = false;
};

[[nodiscard]] inline Reduction reduction_of(const ShuffleSpec& spec) {
  return {spec.aggregator, spec.sorted ? Order::kKey : Order::kArrival, spec.unique};
}

/// Collective. Sizing::partition_count(), or what a checkpoint has in its place.
[[nodiscard]] int plan_partition_count(Runtime& runtime, std::uint64_t shuffle_bytes, int multiple);

/// Throws Error unless a caller may ask for this many. Zero lets faro choose.
void check_partition_count(int partitions);

}  // namespace faro::detail
