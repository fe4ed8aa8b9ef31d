#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "shuffle/shuffle_block_fetcher.hpp"
#include "shuffle/shuffle_dependency.hpp"
#include "sort/external_sorter.hpp"
#include "storage/frame_reader.hpp"

namespace faro::detail {

/// The records of some blocks, in map order, decoded as they come. A damaged frame is fetched once more, in case
/// it was damaged on its way. After that, damage throws FetchFailed.
class BlockStream final : public RecordStream {
 public:
  BlockStream(const TaskResources& task, const BlockStore& store, const BlockRange& range)
      : task_(task), store_(store), range_(range), fetcher_(std::in_place, task, store, range), frames_(task.memory) {}

  RecordBatch next() override;

 private:
  [[nodiscard]] RecordBatch next_in_block();
  void start_block();

  const TaskResources& task_;
  const BlockStore& store_;
  const BlockRange range_;
  std::optional<ShuffleBlockFetcher> fetcher_;
  FrameReader frames_;
  /// How much of the block lies before what the fetcher gives of it.
  std::uint64_t skipped_bytes_ = 0;
  const ShuffleBlockFetcher::Block* block_ = nullptr;
};

/// Takes in all that `fill` writes, and gives it back combined or sorted. Both may spill.
class ReducedStream final : public RecordStream {
 public:
  using Fill = std::function<void(RecordSink&)>;

  ReducedStream(const TaskResources& task, const Reduction& reduction, Codec spill_codec, const Fill& fill);

  RecordBatch next() override { return records_->next(); }

 private:
  ExternalSorter sorter_;
  std::unique_ptr<RecordStream> records_;
};

/// Reads a range of a shuffle's partitions for a reduce task. With an aggregator it is both Spark's
/// combineCombinersByKey, for what the map side combined, and its combineValuesByKey, for what it did not.
class BlockStoreShuffleReader final : public RecordStream {
 public:
  BlockStoreShuffleReader(const TaskResources& task, const BlockStore& store, const ShuffleHandle& handle,
                          IdRange partitions, IdRange maps, std::optional<IdRange> band);

  RecordBatch next() override { return records_->next(); }

 private:
  std::unique_ptr<RecordStream> records_;
};

}  // namespace faro::detail
