#include "aggregate/external_append_only_map.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/hashing.hpp"

namespace faro::detail {
namespace {

/// With more keys than this, a map task sees each too seldom.
constexpr double kManyKeys = 2e6;
/// The keys that a table takes before a verdict on that.
constexpr std::size_t kTrialKeys = 128 * 1024;
constexpr std::size_t kShortTrialKeys = 16 * 1024;
constexpr double kFullKeysPerRecord = 0.8;
/// A table of this many short keys stays within reach of the TLB. A miss there costs as much as shuffling the record.
constexpr std::size_t kSmallTableKeys = 96 * 1024;
/// A task with fewer records would not repay the clearing of a cache.
constexpr std::size_t kRecordsBeforeCache = 32 * 1024;
/// Once combining has stopped, one batch in this many is looked at, for keys that have become hot.
constexpr std::size_t kBatchesPerLook = 256;

bool has_few_keys(RecordBatch batch) {
  std::bitset<16 * kBatchRecords> seen;
  for (const RecordView& record : batch) seen.set(table_hash(record.key()) % seen.size());
  return 2 * seen.count() < batch.size();
}

}  // namespace

// Keys are bytes, so spills are put in key order, and need no order by hash.
ExternalAppendOnlyMap::ExternalAppendOnlyMap(const TaskResources& task, const Aggregator& aggregator,
                                             const Options& options, const MapSideCombining& map_side)
    : ExternalSorter(task, options, std::make_unique<PartitionedAppendOnlyMap>(aggregator, options.partitioner),
                     {Order::kKey, &aggregator}),
      aggregator_(aggregator),
      map_side_(map_side),
      table_(static_cast<PartitionedAppendOnlyMap&>(buffer())),
      may_start_cache_(map_side.uncombined != nullptr && HotKeyCache::suits(aggregator, task.memory)),
      has_short_trial_(map_side.trials != nullptr && map_side.trials->is_short()) {}

void ExternalAppendOnlyMap::write(RecordBatch batch) {
  if (cache_ && cache_->is_cold()) {
    // Other keys are hot now, as in sorted input.
    if (!is_combining_) reopen_table();
    empty_cache();
  }
  if (cache_) {
    batch = cache_->combine(batch);
  } else if (!is_combining_ && ++uncombined_batches_ % kBatchesPerLook == 0 && has_few_keys(batch)) {
    reopen_table();
  }
  is_combining_ ? combine(batch) : ExternalSorter::write(batch);
}

void ExternalAppendOnlyMap::combine(RecordBatch batch) {
  const std::size_t keys = table_.key_count();
  const std::size_t records = spilling().records_since_spill();
  spilling().insert_all(batch);
  if (map_side_.uncombined == nullptr) return;

  const bool spilled = spilling().records_since_spill() != records + batch.size();
  const bool barely_reduces = spilled ? static_cast<double>(keys) > kFullKeysPerRecord * static_cast<double>(records)
                                      : finds_many_keys(keys, records);
  if (barely_reduces || (cache_ && map_side_.prefers_small_table && keys >= kSmallTableKeys)) {
    stop_combining();
  } else if (may_start_cache_ && records >= kRecordsBeforeCache && 2 * keys < records) {
    may_start_cache_ = false;
    cache_ = std::make_unique<HotKeyCache>(aggregator_, task().memory);
  }
}

bool ExternalAppendOnlyMap::finds_many_keys(std::size_t keys, std::size_t records) const {
  if (keys < (has_short_trial_ ? kShortTrialKeys : kTrialKeys)) return false;
  // Of n records drawn from K keys, a fraction n / 2K meet their key again, while that is small.
  const double repeated = 1 - static_cast<double>(keys) / static_cast<double>(records);
  if (repeated >= static_cast<double>(std::min(records, kTrialKeys)) / (2 * kManyKeys)) return false;
  if (map_side_.trials != nullptr && !has_short_trial_) map_side_.trials->note_failed_full_trial();
  return true;
}

void ExternalAppendOnlyMap::empty_cache() {
  if (const std::unique_ptr<HotKeyCache> cache = std::move(cache_)) cache->write_to(*this);
}

void ExternalAppendOnlyMap::reopen_table() {
  // The spills of uncombined records are not in key order, so all can now only be concatenated.
  spilling().spill();
  spilling().replace_buffer(table_, {Order::kArrival, &aggregator_});
  is_combining_ = true;
}

void ExternalAppendOnlyMap::stop_combining() {
  // Moving the keys across costs less than a spill, which would have to be merged, but takes their memory twice.
  if (table_.size_bytes() > task().memory.share_bytes() / 3) spilling().spill();
  is_combining_ = false;
  const std::unique_ptr<SortedRecords> combined = table_.take_sorted(Order::kArrival);
  spilling().replace_buffer(*map_side_.uncombined, {});
  for (RecordBatch batch = combined->next(); !batch.empty(); batch = combined->next()) spilling().insert_all(batch);
}

FrameTotals ExternalAppendOnlyMap::write_partitioned(Codec codec, PartitionedSink& sink) {
  empty_cache();
  const FrameTotals totals = ExternalSorter::write_partitioned(codec, sink);
  if (has_short_trial_) map_side_.trials->note_written(totals.records);
  return totals;
}

std::unique_ptr<ExternalSorter> make_sorter(const TaskResources& task, const Aggregator* aggregator,
                                            const ExternalSorter::Options& options, const MapSideCombining& map_side) {
  if (aggregator == nullptr) return std::make_unique<ExternalSorter>(task, options);
  return std::make_unique<ExternalAppendOnlyMap>(task, *aggregator, options, map_side);
}

}  // namespace faro::detail
