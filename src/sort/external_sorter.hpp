#pragma once

#include <memory>

#include "sort/hot_key_cache.hpp"
#include "sort/partitioned_append_only_map.hpp"
#include "sort/spilling_buffer.hpp"
#include "sort/trial_schedule.hpp"

namespace faro::detail {

/// Partitions, and on request combines and sorts, more records than fit in memory. Insert them all, then either
/// write them as a file or read them back. Equal keys keep their order of arrival.
class ExternalSorter final : public RecordSink {
 public:
  struct Options {
    /// Without one, everything is in partition 0.
    Partitioner* partitioner = nullptr;
    Order order = Order::kArrival;
    const Aggregator* aggregator = nullptr;
    Codec spill_codec = Codec::kNone;
    /// Where records go, as they are, once combining is seen not to pay. Only a map task gives
    /// one, since its reducers combine again.
    RecordBuffer* uncombined = nullptr;
    /// With that: a record costs less to shuffle than a miss in a large table does. While the cache of hot keys
    /// takes most of the records, the table is then given up once it is large, and the rare keys go uncombined.
    bool prefers_small_table = false;
    /// With that: where it is kept how other tasks have fared. Without it, every trial of combining is a full one.
    TrialSchedule* trials = nullptr;
  };

  /// Everything that `options` points to must outlive the sorter.
  ExternalSorter(const TaskResources& task, const Options& options);

  void insert_all(RecordBatch batch);
  void write(RecordBatch batch) override { insert_all(batch); }

  [[nodiscard]] PartitionedFile write_partitioned_file(Codec codec);

  /// The records, from memory and spills. It needs an aggregator or Order::kKey, and must not outlive the sorter.
  [[nodiscard]] std::unique_ptr<RecordStream> read();

  [[nodiscard]] bool is_combining() const { return map_ != nullptr; }

 private:
  void combine(RecordBatch batch);
  [[nodiscard]] bool finds_many_keys(std::size_t keys, std::size_t records) const;
  void empty_cache();
  void reopen_table();
  void stop_combining();
  void partition_and_insert(RecordBatch batch);

  const TaskResources& task_;
  const Options options_;
  std::unique_ptr<SortableBuffer> buffer_;
  PartitionedAppendOnlyMap* map_ = nullptr;  // The same as buffer_, for as long as it combines.
  SpillingBuffer spilling_;
  /// Only on the map side, from when keys are seen to repeat until it goes cold.
  std::unique_ptr<HotKeyCache> cache_;
  bool may_start_cache_;
  const bool has_short_trial_;
  std::size_t uncombined_batches_ = 0;
};

}  // namespace faro::detail
