#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "shuffle/shuffle_block_fetcher.hpp"
#include "shuffle/shuffle_dependency.hpp"
#include "sort/external_sorter.hpp"
#include "storage/frame_reader.hpp"

namespace faro::detail {

/// The records of some blocks, in order, decoded as they come. What is damaged is fetched once more, in case it was
/// damaged on its way. After that, damage throws FetchFailed.
class BlockStream final : public RecordStream {
 public:
  BlockStream(const TaskResources& task, const BlockAccess& access, const BlockRange& range)
      : task_(task),
        access_(access),
        range_(range),
        fetcher_(std::in_place, task, access, range),
        frames_(task.memory) {}

  RecordBatch next() override;

 private:
  [[nodiscard]] RecordBatch next_frames();
  /// Of the first frame that has not been verified.
  [[nodiscard]] BlockPosition position() const;
  [[noreturn]] void blame_block(const CorruptData& error) const;

  const TaskResources& task_;
  const BlockAccess& access_;
  const BlockRange range_;
  std::optional<ShuffleBlockFetcher> fetcher_;
  FrameReader frames_;
  bool is_in_block_ = false;
  /// Where the fetcher started, if it follows one that met damage.
  std::optional<BlockPosition> again_from_;
};

/// Takes in all that `fill` writes, and gives it back combined or sorted. Both may spill.
class ReducedStream final : public RecordStream {
 public:
  using Fill = std::function<void(RecordSink&)>;

  ReducedStream(const TaskResources& task, const Reduction& reduction, Codec spill_codec, const Fill& fill);

  RecordBatch next() override { return records_->next(); }

 private:
  const std::unique_ptr<ExternalSorter> sorter_;
  std::unique_ptr<RecordStream> records_;
};

/// Reads a range of a shuffle's partitions for a reduce task. With an aggregator it is both Spark's
/// combineCombinersByKey, for what the map side combined, and its combineValuesByKey, for what it did not.
class BlockStoreShuffleReader final : public RecordStream {
 public:
  BlockStoreShuffleReader(const TaskResources& task, const BlockAccess& access, const ShuffleHandle& handle,
                          IdRange partitions, IdRange maps);

  RecordBatch next() override { return records_->next(); }

 private:
  std::unique_ptr<RecordStream> records_;
};

}  // namespace faro::detail
