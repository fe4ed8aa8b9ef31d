#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "api/engine.hpp"
#include "api/spool.hpp"
#include "shuffle/output_cutter.hpp"
#include "shuffle/range_bounds.hpp"

namespace faro::detail {

/// A shuffle whose map stage has run, and which can be read any number of times.
class Shuffle {
 public:
  /// Collective: plans the shuffle and runs its stages. The feed's node must be prepared. If neither the spec nor a
  /// setting fixes the number of partitions, it is a multiple of `multiple`.
  Shuffle(Engine& engine, const FeedPtr& feed, const ShuffleSpec& spec, int multiple);

  [[nodiscard]] ShuffleId id() const { return files_.id(); }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::unique_ptr<RecordStream> open(const TaskResources& task, IdRange partitions,
                                                   std::optional<IdRange> maps = {}) const;

  /// As Node::release_from(), for this rank's files. Zero gives the whole shuffle up.
  void release_from(int first);

  /// Lets go of the feed. From now on a lost map output is an error.
  void drop_recipe() { recipe_.reset(); }

 private:
  void coalesce(int wanted, int multiple);
  void plan_bands();
  [[nodiscard]] IdRange band_from(int partition, int neighbours) const;
  void run_map_stage(Engine& engine, const FeedPtr& feed, const Spool* spool);

  ShuffleFiles files_;
  MemoryPool::SetAside memory_;
  std::unique_ptr<RangeBounds> bounds_;
  ShuffleHandle handle_;
  Layout layout_;
  /// How many of the partitions that were written make one of the layout's.
  int coalesced_ = 1;
  bool has_bands_ = false;
  std::optional<Recipe> recipe_;

  std::optional<OutputCutter> cutter_;
  /// Whether tasks must wait for the room that the cuts give back.
  bool is_room_short_ = false;
  std::atomic<bool> is_spent_ = false;
};

/// Collective. Sizing::partition_count(), or what a checkpoint has in its place.
[[nodiscard]] int plan_partition_count(Runtime& runtime, std::uint64_t shuffle_bytes, int multiple);

/// Throws Error unless a caller may ask for this many. Zero lets faro choose.
void check_partition_count(int partitions);

}  // namespace faro::detail
