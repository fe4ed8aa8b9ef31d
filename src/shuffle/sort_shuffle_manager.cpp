#include "shuffle/sort_shuffle_manager.hpp"

#include <algorithm>
#include <limits>
#include <string_view>
#include <utility>

#include "shuffle/band_cache.hpp"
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

  if (store_.client.rank() == kDriverRank) {
    log_.write(LogLevel::kInfo, "shuffle {}: {} maps, {} partitions, {}; the {} writer, as {}", dependency.id,
               dependency.maps, dependency.partitions, dependency.codec == Codec::kZstd ? "zstd" : "not compressed",
               name_of(choice.writer), choice.reason);
  }
  return {std::move(dependency), choice.writer, uncombined.writer};
}

void SortShuffleManager::unregister_shuffle(ShuffleId shuffle) const {
  store_.tracker.unregister_shuffle(shuffle);
  store_.bands.remove_shuffle(shuffle);
  store_.resolver.remove(shuffle, {0, std::numeric_limits<int>::max()});
}

MapStatus SortShuffleManager::commit(const TaskResources& task, ShuffleWriter& writer, ShuffleId shuffle, int map,
                                     int partitions) const {
  auto [frames, sizes] = writer.finish();
  task.metrics.shuffle_records_written += frames.records;
  task.metrics.shuffle_bytes_written += frames.size_bytes;
  if (frames.size_bytes != 0) {
    sizes.resize(std::max(sizes.size(), static_cast<std::size_t>(partitions)));
    sizes = store_.resolver.commit(shuffle, map, std::move(frames.file), std::move(sizes), writer.kind());
  }
  const int location = store_.resolver.is_shared() ? MapStatus::kShared : store_.client.rank();
  return {location, sizes, config_.detailed_status_limit, frames.digest};
}

std::unique_ptr<RecordStream> SortShuffleManager::get_reader(const TaskResources& task, const ShuffleHandle& handle,
                                                             IdRange partitions, std::optional<IdRange> maps,
                                                             std::optional<IdRange> band) const {
  return std::make_unique<BlockStoreShuffleReader>(
      task, store_, handle, partitions, maps.value_or(IdRange{0, handle.dependency.maps}), maps ? std::nullopt : band);
}

std::unique_ptr<RecordStream> SortShuffleManager::read_blocks(const TaskResources& task,
                                                              const BlockRange& range) const {
  return std::make_unique<BlockStream>(task, store_, range);
}

}  // namespace faro::detail
