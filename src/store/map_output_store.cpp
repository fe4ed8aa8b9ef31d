#include "store/map_output_store.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "store/segment_merger.hpp"

namespace faro::detail {
namespace {

/// From this size, reading a block by itself costs less than copying it once more to lie beside others.
constexpr std::uint64_t kLargeBlockBytes = 64 * kKiB;
/// The room of a shuffle that is being read for the last time comes back in about this many steps.
constexpr int kMostFilesInSegment = 16;
constexpr std::size_t kPoolBytesPerIndexByte = 16;
constexpr std::size_t kLeastIndexCacheBytes = 256 * kKiB;
/// What is read ahead of each file in a merge.
constexpr std::size_t kLeastMergeReadBytes = 64 * kKiB;
constexpr std::size_t kMostMergeReadBytes = 4 * kMiB;

/// Under a small cap, the longest record needs nearly all of the pool.
std::size_t index_cache_bytes(const MemoryPool& pool) {
  return std::min(pool.capacity_bytes() / kPoolBytesPerIndexByte, std::max(pool.cache_bytes(), kLeastIndexCacheBytes));
}

std::vector<std::uint64_t> block_sizes(const Segment& segment, int map, std::size_t partitions) {
  std::vector<std::uint64_t> sizes(partitions);
  std::vector<Segment::Block> blocks;
  for (int partition = 0; std::uint64_t & size : sizes) {
    blocks.clear();
    segment.list_blocks(partition++, blocks);
    for (const Segment::Block& block : blocks) size += block.id.map == map ? block.extent.size_bytes : 0;
  }
  return sizes;
}

}  // namespace

bool MapOutputStore::Shuffle::has_small_blocks() const {
  return kind == OutputKind::kShuffle && committed_bytes < kLargeBlockBytes * committed_blocks;
}

void MapOutputStore::Shuffle::put(const SegmentPtr& segment) {
  for (const int map : segment->maps()) {
    if (const SegmentPtr replaced = std::exchange(segments[map], segment)) memory_bytes -= replaced->memory_bytes();
  }
  memory_bytes += segment->memory_bytes();
}

void MapOutputStore::Shuffle::erase(const Segment& segment) {
  memory_bytes -= segment.memory_bytes();
  for (const int map : segment.maps()) segments.erase(map);
}

MapOutputStore::MapOutputStore(Scratch& scratch, MemoryPool& pool, const StoreLimits& limits)
    : scratch_(scratch),
      pool_(pool),
      limits_(limits),
      // Another rank may replace a shared file, so its index is read each time.
      cache_{scratch.files(), pool, limits.open_files,
             is_shared() ? 0 : static_cast<std::int64_t>(index_cache_bytes(pool))} {
  pool.set_evictor([this] { return evict(); });
}

MapOutputStore::~MapOutputStore() {
  finish_removal();
  for (const auto& [id, shuffle] : shuffles_) keep_as_files(id, kAllMaps);
  pool_.set_evictor(nullptr);
}

bool MapOutputStore::wants_in_memory(ShuffleId shuffle) const {
  if (is_shared() || limits_.most_memory_bytes == 0) return false;
  const std::lock_guard lock(mutex_);
  const auto found = shuffles_.find(shuffle);
  // Once a shuffle has overflowed, later outputs would be evicted too. Small blocks still gain by being written
  // together, and a spool whose outputs have all been read and removed has room again.
  return found == shuffles_.end() || !found->second.has_overflowed || found->second.has_small_blocks() ||
         found->second.segments.empty();
}

SegmentWriter MapOutputStore::make_writer(const OutputName& name) const {
  if (keeps_files() || name.kind == OutputKind::kSpool) return {scratch_, {}};
  return {scratch_, {limits_.file_bytes, name.partitions / kMostFilesInSegment}};
}

std::string MapOutputStore::file_name(const OutputName& name) const {
  return fmt::format("{}_{}_{}", name.kind == OutputKind::kShuffle || is_shared() ? "shuffle" : "spool", name.shuffle,
                     name.map);
}

std::vector<std::uint64_t> MapOutputStore::commit(const OutputName& name, std::shared_ptr<MemorySegment> segment) {
  std::vector<std::uint64_t> sizes = commit(name, segment->partition_bytes(), [&] { return segment; });
  segment.reset();
  while (pool_.stored_bytes() > limits_.most_memory_bytes && evict()) {
  }
  return sizes;
}

std::vector<std::uint64_t> MapOutputStore::commit(const OutputName& name, std::vector<StagedFile> files) {
  std::vector<std::uint64_t> sizes;
  for (const StagedFile& file : files)
    sizes.insert(sizes.end(), file.partition_bytes.begin(), file.partition_bytes.end());
  return commit(name, std::move(sizes), [&] {
    // Shared files that the driver does not know of may be a dead run's, of another plan.
    if (is_shared())
      FileSegment(cache_, name.map, scratch_.shared_directory(), file_name(name)).remove_files_before(kMaxPartitions);
    return std::make_shared<FileSegment>(cache_, std::vector{name.map}, std::move(files), file_name(name));
  });
}

std::vector<std::uint64_t> MapOutputStore::commit(const OutputName& name, std::vector<std::uint64_t> sizes,
                                                  const std::function<SegmentPtr()>& publish) {
  const std::lock_guard committing(commit_mutex_);
  if (!is_shared() && find(name.shuffle, name.map)) {
    const std::lock_guard changing(change_mutex_);
    if (const SegmentPtr earlier = find(name.shuffle, name.map)) {
      try {
        if (earlier->is_whole()) return block_sizes(*earlier, name.map, sizes.size());
      } catch (const Error&) {
        // It is damaged after all, or some of it has been read for the last time.
      }
      discard(name.shuffle, earlier);
    }
  }
  const SegmentPtr segment = publish();
  const std::lock_guard lock(mutex_);
  Shuffle& shuffle = shuffles_[name.shuffle];
  shuffle.kind = name.kind;
  shuffle.partitions = name.partitions;
  shuffle.committed_bytes += segment->size_bytes();
  shuffle.committed_blocks += sizes.size();
  shuffle.put(segment);
  return sizes;
}

std::optional<OutputKind> MapOutputStore::kind_of(ShuffleId shuffle) const {
  const std::lock_guard lock(mutex_);
  const auto found = shuffles_.find(shuffle);
  return found != shuffles_.end() ? std::optional(found->second.kind) : std::nullopt;
}

SegmentPtr MapOutputStore::find(ShuffleId shuffle, int map) const {
  const std::vector<SegmentPtr> found = segments(shuffle, IdRange::only(map));
  return found.empty() ? nullptr : found.front();
}

std::vector<SegmentPtr> MapOutputStore::segments(ShuffleId shuffle, IdRange maps) const {
  std::vector<SegmentPtr> found;
  const std::lock_guard lock(mutex_);
  const auto known = shuffles_.find(shuffle);
  if (known == shuffles_.end()) return found;
  const std::map<int, SegmentPtr>& all = known->second.segments;
  for (auto next = all.lower_bound(maps.first); next != all.end() && next->first < maps.end; ++next) {
    const auto& [map, segment] = *next;
    // Each is taken at the first of its maps in the range.
    if (!segment->has_directories() || *std::ranges::lower_bound(segment->maps(), maps.first) == map)
      found.push_back(segment);
  }
  return found;
}

SegmentPtr MapOutputStore::shared_segment(ShuffleId shuffle, int map) {
  return std::make_shared<FileSegment>(cache_, map, scratch_.shared_directory(), file_name({shuffle, map}));
}

void MapOutputStore::add_shared(ShuffleId shuffle, int map) {
  const std::lock_guard lock(mutex_);
  SegmentPtr& segment = shuffles_[shuffle].segments[map];
  if (!segment) segment = shared_segment(shuffle, map);
}

void MapOutputStore::reopen_shared() {
  const std::lock_guard lock(mutex_);
  if (!is_shared()) return;
  for (auto& [id, shuffle] : shuffles_) {
    for (auto& [map, segment] : shuffle.segments) segment = shared_segment(id, map);
  }
}

bool MapOutputStore::evict() {
  const std::lock_guard changing(change_mutex_);
  std::unique_lock lock(mutex_);
  const auto largest =
      std::ranges::max_element(shuffles_, {}, [](const auto& entry) { return entry.second.memory_bytes; });
  if (largest == shuffles_.end() || largest->second.memory_bytes == 0) return false;
  largest->second.has_overflowed = true;
  const ShuffleId id = largest->first;
  lock.unlock();
  try {
    write_out(id, kAllMaps);
  } catch (const IoError& error) {
    // The caller asks again, and the next file goes to another directory.
    if (!scratch_.drop_directory_of(error)) throw;
  }
  return true;
}

/// Outputs of small blocks are all written to one file. Outputs of large blocks are written one at a time, so that as
/// many as possible stay in memory.
void MapOutputStore::write_out(ShuffleId shuffle, IdRange maps) {
  std::vector<SegmentPtr> held = segments(shuffle, maps);
  std::erase_if(held, [](const SegmentPtr& segment) { return segment->memory_bytes() == 0; });
  std::unique_lock lock(mutex_);
  Shuffle& state = shuffles_.at(shuffle);
  const OutputName name{shuffle, held.back()->maps().front(), state.kind, state.partitions};
  const bool goes_together = held.size() > 1 && state.has_small_blocks();
  lock.unlock();
  if (goes_together) return replace_by_merged(name, held, {}, [] {});

  const auto& last = static_cast<const MemorySegment&>(*held.back());
  const std::vector<std::uint64_t> sizes = last.partition_bytes();
  SegmentWriter writer = make_writer(name);
  writer.write(last.pieces(), sizes);
  const auto written = std::make_shared<FileSegment>(cache_, last.maps(), writer.finish(sizes), file_name(name));
  lock.lock();
  state.put(written);
}

void MapOutputStore::replace_by_merged(const OutputName& name, std::span<const SegmentPtr> segments,
                                       std::span<char> read_ahead, const std::function<void()>& check) {
  std::vector<int> maps;
  for (const SegmentPtr& segment : segments) maps.insert(maps.end(), segment->maps().begin(), segment->maps().end());
  std::ranges::sort(maps);
  const auto merged = std::make_shared<FileSegment>(
      cache_, std::move(maps), merge_segments(segments, name.partitions, make_writer(name), read_ahead, check),
      fmt::format("shuffle_{}_m{}", name.shuffle, merged_segments_++));
  {
    const std::lock_guard lock(mutex_);
    shuffles_.at(name.shuffle).put(merged);
  }
  for (const SegmentPtr& segment : segments) segment->remove_files_before(kMaxPartitions);
}

void MapOutputStore::merge_files(const TaskResources& task, ShuffleId shuffle, std::uint64_t least_read_bytes) {
  const auto small_files = [&](OutputName& name) {
    std::vector<SegmentPtr> files = segments(shuffle, kAllMaps);
    const std::lock_guard lock(mutex_);
    if (!files.empty()) name.partitions = shuffles_.at(shuffle).partitions;
    std::erase_if(files, [&](const SegmentPtr& segment) {
      return segment->memory_bytes() != 0 ||
             segment->size_bytes() >= least_read_bytes * static_cast<std::uint64_t>(name.partitions);
    });
    return files;
  };
  OutputName name{shuffle};
  const std::size_t count = small_files(name).size();
  if (count < 2) return;
  // Asking for it may evict more, so the files are listed again.
  const Buffer read_ahead =
      task.memory.allocate(std::min(task.memory.fair_share_bytes() / 8, count * kMostMergeReadBytes));
  const std::size_t fan_in = std::max<std::size_t>(read_ahead.size() / kLeastMergeReadBytes, 2);
  const std::lock_guard changing(change_mutex_);
  const std::vector<SegmentPtr> files = small_files(name);
  for (std::span<const SegmentPtr> rest = files; rest.size() > 1;) {
    std::size_t taken = 0;
    for (std::uint64_t bytes = 0; taken < std::min(rest.size(), fan_in) &&
                                  bytes < least_read_bytes * static_cast<std::uint64_t>(name.partitions);) {
      bytes += rest[taken++]->size_bytes();
    }
    try {
      replace_by_merged(name, rest.first(taken), read_ahead.as<char>(), [&] { task.throw_if_cancelled(); });
    } catch (const Error&) {
      // The disk has no room for a copy, or a file is damaged, which its reader will report.
      return;
    }
    rest = rest.subspan(taken);
  }
}

void MapOutputStore::keep_as_files(ShuffleId shuffle, IdRange maps) noexcept {
  const auto is_in_memory = [](const SegmentPtr& segment) { return segment->memory_bytes() != 0; };
  try {
    while (scratch_.keeps_files() && std::ranges::any_of(segments(shuffle, maps), is_in_memory))
      write_out(shuffle, maps);
  } catch (const Error&) {
    // They were only to be looked at.
  }
}

void MapOutputStore::remove(ShuffleId shuffle, IdRange maps) {
  const std::lock_guard changing(change_mutex_);
  const bool is_all = maps.first == kAllMaps.first && maps.end == kAllMaps.end;
  keep_as_files(shuffle, maps);
  const std::vector<SegmentPtr> removed = segments(shuffle, maps);
  {
    const std::lock_guard lock(mutex_);
    for (const SegmentPtr& segment : removed) shuffles_.at(shuffle).erase(*segment);
    if (is_all) shuffles_.erase(shuffle);
  }
  if (keeps_files()) return;
  for (const SegmentPtr& segment : removed) segment->remove_files_before(kMaxPartitions);
  if (is_all) finish_removal();
}

void MapOutputStore::remove_partitions_before(ShuffleId shuffle, int end, bool waits) {
  if (keeps_files()) return;
  const std::lock_guard lock(removal_mutex_);
  if (!waits && removal_.valid() && removal_.wait_for(std::chrono::seconds(0)) == std::future_status::timeout) return;
  if (removal_.valid()) removal_.get();
  std::vector<SegmentPtr> spent = segments(shuffle, kAllMaps);
  std::erase_if(spent, [end](const SegmentPtr& segment) { return !segment->has_files_before(end); });
  if (spent.empty()) return;
  // Where no thread can be had, the next call does the work.
  removal_ = std::async(waits ? std::launch::deferred : std::launch::async | std::launch::deferred,
                        [spent = std::move(spent), end] {
                          for (const SegmentPtr& segment : spent) segment->remove_files_before(end);
                        });
  if (waits) removal_.get();
}

void MapOutputStore::finish_removal() {
  const std::lock_guard lock(removal_mutex_);
  if (removal_.valid()) removal_.get();
}

void MapOutputStore::discard(ShuffleId shuffle, const SegmentPtr& segment) {
  segment->remove_files_before(kMaxPartitions);
  const std::lock_guard lock(mutex_);
  shuffles_.at(shuffle).erase(*segment);
}

std::vector<int> MapOutputStore::audit(ShuffleId shuffle, std::span<const int> damaged, std::vector<int> suspect) {
  const std::lock_guard changing(change_mutex_);
  std::set<int> lost;
  std::set<const Segment*> whole;
  const auto examine = [&](int map, bool is_damaged) {
    if (is_shared()) add_shared(shuffle, map);
    const SegmentPtr segment = find(shuffle, map);
    // A spool's outputs are removed one by one once they have been read. A shuffle's go missing only through a fault.
    if (!segment && kind_of(shuffle) == OutputKind::kShuffle) lost.insert(map);
    if (!segment || whole.contains(segment.get())) return;
    if (!is_damaged && segment->is_whole()) return static_cast<void>(whole.insert(segment.get()));
    lost.insert(segment->maps().begin(), segment->maps().end());
    discard(shuffle, segment);
  };
  for (const int map : damaged) examine(map, true);
  for (const int map : suspect) examine(map, false);
  std::erase_if(suspect, [&](int map) { return !lost.contains(map); });
  return suspect;
}

}  // namespace faro::detail
