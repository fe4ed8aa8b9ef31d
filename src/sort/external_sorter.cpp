#include "sort/external_sorter.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/hashing.hpp"
#include "sort/partitioned_pair_buffer.hpp"
#include "sort/spillable_stream.hpp"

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

std::unique_ptr<SortableBuffer> make_buffer(const ExternalSorter::Options& options) {
  if (options.aggregator == nullptr) {
    return std::make_unique<PartitionedPairBuffer>(options.partitioner == nullptr && options.order == Order::kKey);
  }
  return std::make_unique<PartitionedAppendOnlyMap>(*options.aggregator, options.partitioner);
}

/// Keys are bytes, so spills that will be combined are put in key order, and need no order by hash.
MergeRule merge_rule(const ExternalSorter::Options& options) {
  return {options.aggregator != nullptr ? Order::kKey : options.order, options.aggregator};
}

}  // namespace

ExternalSorter::ExternalSorter(const TaskResources& task, const Options& options)
    : task_(task),
      options_(options),
      buffer_(make_buffer(options)),
      map_(dynamic_cast<PartitionedAppendOnlyMap*>(buffer_.get())),
      spilling_(task, options.spill_codec, *buffer_, merge_rule(options)),
      may_start_cache_(map_ != nullptr && options.uncombined != nullptr &&
                       HotKeyCache::suits(*options.aggregator, task.memory)),
      has_short_trial_(options.trials != nullptr && options.trials->is_short()) {}

void ExternalSorter::insert_all(RecordBatch batch) {
  if (cache_ && cache_->is_cold()) {
    // Other keys are hot now, as in sorted input.
    if (map_ == nullptr) reopen_table();
    empty_cache();
  }
  if (cache_) {
    batch = cache_->combine(batch);
  } else if (map_ == nullptr && options_.aggregator != nullptr && ++uncombined_batches_ % kBatchesPerLook == 0 &&
             has_few_keys(batch)) {
    reopen_table();
  }
  map_ != nullptr ? combine(batch) : partition_and_insert(batch);
}

void ExternalSorter::combine(RecordBatch batch) {
  const std::size_t keys = map_->key_count();
  const std::size_t records = spilling_.records_since_spill();
  spilling_.insert_all(batch);
  if (options_.uncombined == nullptr) return;

  const bool spilled = spilling_.records_since_spill() != records + batch.size();
  const bool barely_reduces = spilled ? static_cast<double>(keys) > kFullKeysPerRecord * static_cast<double>(records)
                                      : finds_many_keys(keys, records);
  if (barely_reduces || (cache_ && options_.prefers_small_table && keys >= kSmallTableKeys)) {
    stop_combining();
  } else if (may_start_cache_ && records >= kRecordsBeforeCache && 2 * keys < records) {
    may_start_cache_ = false;
    cache_ = std::make_unique<HotKeyCache>(*options_.aggregator, task_.memory);
  }
}

bool ExternalSorter::finds_many_keys(std::size_t keys, std::size_t records) const {
  if (keys < (has_short_trial_ ? kShortTrialKeys : kTrialKeys)) return false;
  // Of n records drawn from K keys, a fraction n / 2K meet their key again, while that is small.
  const double repeated = 1 - static_cast<double>(keys) / static_cast<double>(records);
  if (repeated >= static_cast<double>(std::min(records, kTrialKeys)) / (2 * kManyKeys)) return false;
  if (options_.trials != nullptr && !has_short_trial_) options_.trials->note_failed_full_trial();
  return true;
}

void ExternalSorter::empty_cache() {
  if (const std::unique_ptr<HotKeyCache> cache = std::move(cache_)) cache->write_to(*this);
}

void ExternalSorter::reopen_table() {
  // The spills of uncombined records are not in key order, so all can now only be concatenated.
  spilling_.spill();
  spilling_.replace_buffer(*buffer_, {Order::kArrival, options_.aggregator});
  map_ = dynamic_cast<PartitionedAppendOnlyMap*>(buffer_.get());
}

void ExternalSorter::stop_combining() {
  // Moving the keys across costs less than a spill, which would have to be merged, but takes their memory twice.
  if (map_->size_bytes() > task_.memory.share_bytes() / 3) spilling_.spill();
  const std::unique_ptr<SortedRecords> combined = std::exchange(map_, nullptr)->take_sorted(Order::kArrival);
  spilling_.replace_buffer(*options_.uncombined, {});
  for (RecordBatch batch = combined->next(); !batch.empty(); batch = combined->next()) spilling_.insert_all(batch);
}

void ExternalSorter::partition_and_insert(RecordBatch batch) {
  if (options_.partitioner != nullptr) {
    options_.partitioner->assign(batch);
  } else {
    for (RecordView& record : batch) record.route = 0;
  }
  spilling_.insert_all(batch);
}

PartitionedFile ExternalSorter::write_partitioned_file(Codec codec) {
  empty_cache();
  PartitionedFile file = spilling_.write_partitioned_file(codec, options_.order);
  if (has_short_trial_) options_.trials->note_written(file.frames.records);
  return file;
}

std::unique_ptr<RecordStream> ExternalSorter::read() {
  ensure(merge_rule(options_).order == Order::kKey && options_.uncombined == nullptr,
         "what is read back is merged by key");
  SpillSet& spills = spilling_.spills();
  auto in_memory = std::make_unique<SpillableStream>(task_, spills);
  if (spills.can_merge_beside_memory()) {
    in_memory->start(buffer_->take_sorted(spills.empty() && !task_.must_repeat_order ? options_.order : Order::kKey));
  } else {
    spilling_.spill();
    in_memory.reset();
  }
  return spills.open_merged(options_.aggregator, std::move(in_memory));
}

}  // namespace faro::detail
