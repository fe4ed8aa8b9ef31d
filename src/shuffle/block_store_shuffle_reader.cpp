#include "shuffle/block_store_shuffle_reader.hpp"

#include <utility>

#include "aggregate/external_append_only_map.hpp"
#include "shuffle/fetch_failed.hpp"
#include "sort/key_run_streams.hpp"

namespace faro::detail {

RecordBatch BlockStream::next() {
  task_.throw_if_cancelled();
  while (true) {
    try {
      return next_frames();
    } catch (const CorruptData& error) {
      const BlockPosition damaged = position();
      // Records of a frame that passed its checksum may have been given out.
      const bool is_final = frames_.is_in_frame() ||
                            (again_from_ && again_from_->id == damaged.id && again_from_->offset == damaged.offset);
      if (is_final) blame_block(error);
      again_from_ = damaged;
    }
    is_in_block_ = false;
    fetcher_.emplace(task_, access_, range_, again_from_);
  }
}

RecordBatch BlockStream::next_frames() {
  RecordBatch batch = is_in_block_ ? frames_.next() : RecordBatch();
  while (batch.empty()) {
    is_in_block_ = false;
    if (!fetcher_->next_block()) return batch;
    is_in_block_ = true;
    const ShuffleBlockFetcher::Block& block = fetcher_->block();
    const bool is_local = block.rank == access_.client.rank();
    (is_local ? task_.metrics.local_bytes_read : task_.metrics.remote_bytes_read) += block.size_bytes;
    if (task_.fetches != nullptr)
      task_.fetches->add(range_.shuffle, block.rank, access_.client.ranks(), block.size_bytes);
    frames_.start(*fetcher_, block.size_bytes);
    batch = frames_.next();
  }
  // A damaged index can point at frames that are whole, but another reducer's.
  if (std::cmp_not_equal(batch.front().route, fetcher_->block().id.partition))
    blame_block(CorruptData("a frame belongs to another partition"));
  task_.metrics.shuffle_records_read += batch.size();
  return batch;
}

BlockPosition BlockStream::position() const {
  const ShuffleBlockFetcher::Block& block = fetcher_->block();
  const std::uint64_t skipped = again_from_ && again_from_->id == block.id ? again_from_->offset : 0;
  return {block.id, skipped + (is_in_block_ ? block.size_bytes - frames_.unverified_bytes() : 0)};
}

void BlockStream::blame_block(const CorruptData& error) const {
  const ShuffleBlockFetcher::Block& block = fetcher_->block();
  throw FetchFailed(range_.shuffle, block.id.map, fmt::format("{}, on rank {}", error.what(), block.rank));
}

ReducedStream::ReducedStream(const TaskResources& task, const Reduction& reduction, Codec spill_codec, const Fill& fill)
    : sorter_(make_sorter(task, reduction.aggregator.get(), {.order = reduction.order, .spill_codec = spill_codec})) {
  fill(*sorter_);
  records_ = sorter_->read();
  if (reduction.unique) records_ = std::make_unique<FirstOfKeyStream>(task.memory, std::move(records_));
}

BlockStoreShuffleReader::BlockStoreShuffleReader(const TaskResources& task, const BlockAccess& access,
                                                 const ShuffleHandle& handle, IdRange partitions, IdRange maps) {
  const ShuffleDependency& dependency = handle.dependency;
  const auto open_blocks = [&] {
    return std::make_unique<BlockStream>(task, access, BlockRange{dependency.id, maps, partitions});
  };
  if (!dependency.reduction.aggregator && dependency.reduction.order == Order::kArrival) {
    records_ = open_blocks();
    return;
  }
  records_ = std::make_unique<ReducedStream>(task, dependency.reduction, dependency.spill_codec,
                                             [&](RecordSink& sorter) { copy_records(*open_blocks(), sorter); });
}

}  // namespace faro::detail
