#include "shuffle/sort_shuffle_manager.hpp"

#include <string_view>
#include <utility>

#include "sort/partitioned_frame_buffer.hpp"

namespace faro::detail {
namespace {

struct Choice {
  WriterKind writer;
  std::string_view reason;
};

Choice choose_without_combining(const Config& config, int partitions, std::size_t share_bytes) {
  if (partitions > config.bypass_threshold) {
    return {WriterKind::kSerialized, "there are more partitions than shuffle.bypass_threshold"};
  }
  if (!PartitionedFrameBuffer::suits(partitions, share_bytes)) {
    return {WriterKind::kSerialized, "a frame for each partition would not fit in memory"};
  }
  return {WriterKind::kBypass, "a frame for each partition fits in memory"};
}

}  // namespace

ShuffleHandle SortShuffleManager::register_shuffle(ShuffleDependency dependency) const {
  const Choice uncombined = choose_without_combining(config_, dependency.partitions, share_bytes_);
  Choice choice = dependency.reduction.aggregator ? Choice{WriterKind::kSort, "the map side combines"} : uncombined;
  if (config_.writer) choice = {*config_.writer, "shuffle.writer says so"};

  if (access_.client.rank() == kDriverRank) {
    log_.write(LogLevel::kInfo, "shuffle {}: {} maps, {} partitions, {}; the {} writer, as {}", dependency.id,
               dependency.maps, dependency.partitions, dependency.codec == Codec::kZstd ? "zstd" : "not compressed",
               name_of(choice.writer), choice.reason);
  }
  return {std::move(dependency), choice.writer, uncombined.writer};
}

void SortShuffleManager::unregister_shuffle(ShuffleId shuffle) const {
  access_.tracker.unregister_shuffle(shuffle);
  access_.store.remove(shuffle, kAllMaps);
}

MapStatus SortShuffleManager::commit(const TaskResources& task, ShuffleWriter& writer) const {
  const FrameTotals frames = writer.finish();
  task.metrics.shuffle_records_written += frames.records;
  task.metrics.shuffle_bytes_written += frames.size_bytes;
  const int location = access_.store.is_shared() ? MapStatus::kShared : access_.client.rank();
  return {location, writer.output().commit(), config_.detailed_status_limit, frames.digest};
}

std::unique_ptr<RecordStream> SortShuffleManager::get_reader(const TaskResources& task, const ShuffleHandle& handle,
                                                             IdRange partitions, std::optional<IdRange> maps) const {
  return std::make_unique<BlockStoreShuffleReader>(task, access_, handle, partitions,
                                                   maps.value_or(IdRange{0, handle.dependency.maps}));
}

std::unique_ptr<RecordStream> SortShuffleManager::read_blocks(const TaskResources& task,
                                                              const BlockRange& range) const {
  return std::make_unique<BlockStream>(task, access_, range);
}

}  // namespace faro::detail
