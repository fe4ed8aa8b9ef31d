#include "shuffle/block_store_shuffle_reader.hpp"

#include <utility>

#include "shuffle/band_cache.hpp"
#include "shuffle/fetch_failed.hpp"
#include "sort/key_run_streams.hpp"

namespace faro::detail {

RecordBatch BlockStream::next() {
  task_.throw_if_cancelled();
  try {
    RecordBatch batch = next_in_block();
    while (batch.empty() && (block_ = fetcher_->next_block()) != nullptr) {
      skipped_bytes_ = 0;
      start_block();
      batch = next_in_block();
    }
    // A damaged index can point at frames that are whole, but another reducer's.
    if (!batch.empty() && !range_.partitions.contains(static_cast<int>(batch.front().route))) {
      throw CorruptData("a frame belongs to another partition");
    }
    task_.metrics.shuffle_records_read += batch.size();
    return batch;
  } catch (const CorruptData& error) {
    throw FetchFailed(range_.shuffle, block_->map, fmt::format("{}, on rank {}", error.what(), block_->rank));
  }
}

RecordBatch BlockStream::next_in_block() {
  try {
    return frames_.next();
  } catch (const DamagedFrame&) {
    skipped_bytes_ += block_->extent.size_bytes - frames_.unverified_bytes();
  }
  const BlockRange rest{range_.shuffle, {block_->map, range_.maps.end}, range_.partitions};
  block_ = fetcher_.emplace(task_, store_, rest, skipped_bytes_).next_block();
  start_block();
  return frames_.next();
}

void BlockStream::start_block() {
  count_fetch(task_, store_.client, range_.shuffle, block_->rank, block_->extent.size_bytes);
  frames_.start(*fetcher_, block_->extent.size_bytes);
}

ReducedStream::ReducedStream(const TaskResources& task, const Reduction& reduction, Codec spill_codec, const Fill& fill)
    : sorter_(task, {.order = reduction.order, .aggregator = reduction.aggregator.get(), .spill_codec = spill_codec}) {
  fill(sorter_);
  records_ = sorter_.read();
  if (reduction.unique) records_ = std::make_unique<FirstOfKeyStream>(task.memory, std::move(records_));
}

BlockStoreShuffleReader::BlockStoreShuffleReader(const TaskResources& task, const BlockStore& store,
                                                 const ShuffleHandle& handle, IdRange partitions, IdRange maps,
                                                 std::optional<IdRange> band) {
  const ShuffleDependency& dependency = handle.dependency;
  const BlockRange range{dependency.id, maps, partitions};
  const auto open_blocks = [&]() -> std::unique_ptr<RecordStream> {
    std::unique_ptr<RecordStream> banded = band ? store.bands.open(task, store, range, *band) : nullptr;
    return banded ? std::move(banded) : std::make_unique<BlockStream>(task, store, range);
  };
  if (!dependency.reduction.aggregator && dependency.reduction.order == Order::kArrival) {
    records_ = open_blocks();
    return;
  }
  records_ = std::make_unique<ReducedStream>(task, dependency.reduction, dependency.spill_codec,
                                             [&](RecordSink& sorter) { copy_records(*open_blocks(), sorter); });
}

}  // namespace faro::detail
