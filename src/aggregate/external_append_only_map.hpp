#pragma once

#include <memory>

#include "aggregate/hot_key_cache.hpp"
#include "aggregate/partitioned_append_only_map.hpp"
#include "aggregate/trial_schedule.hpp"
#include "sort/external_sorter.hpp"

namespace faro::detail {

/// How a map task may pass records on uncombined, which is right because its reducers combine again.
struct MapSideCombining {
  /// Where records go once combining is seen not to pay. Without it, every record is combined.
  RecordBuffer* uncombined = nullptr;
  /// Set where shuffling a record costs less than a miss in a large table. While the cache of hot keys takes most of
  /// the records, the table is then given up once it is large.
  bool prefers_small_table = false;
  /// Combining history shared by map tasks. Without it, every trial of combining is a full one.
  TrialSchedule* trials = nullptr;
};

/// An ExternalSorter that keeps one combiner for each key, in a hash table that spills in key order.
class ExternalAppendOnlyMap final : public ExternalSorter {
 public:
  /// All that the arguments point to must outlive it. What may be left uncombined cannot be read back.
  ExternalAppendOnlyMap(const TaskResources& task, const Aggregator& aggregator, const Options& options,
                        const MapSideCombining& map_side = {});

  void write(RecordBatch batch) override;
  [[nodiscard]] FrameTotals write_partitioned(Codec codec, PartitionedSink& sink) override;

  [[nodiscard]] bool is_combining() const { return is_combining_; }

 private:
  void combine(RecordBatch batch);
  [[nodiscard]] bool finds_many_keys(std::size_t keys, std::size_t records) const;
  void empty_cache();
  void reopen_table();
  void stop_combining();

  const Aggregator& aggregator_;
  const MapSideCombining map_side_;
  PartitionedAppendOnlyMap& table_;
  bool is_combining_ = true;
  /// Only on the map side, from when keys are seen to repeat until it goes cold.
  std::unique_ptr<HotKeyCache> cache_;
  bool may_start_cache_;
  const bool has_short_trial_;
  std::size_t uncombined_batches_ = 0;
};

/// An ExternalAppendOnlyMap if there is an aggregator.
[[nodiscard]] std::unique_ptr<ExternalSorter> make_sorter(const TaskResources& task, const Aggregator* aggregator,
                                                          const ExternalSorter::Options& options,
                                                          const MapSideCombining& map_side = {});

}  // namespace faro::detail
