#include "store/file_segment.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/errors.hpp"
#include "store/index_file.hpp"

namespace faro::detail {
namespace {

constexpr const char* kDataSuffix = ".data";
constexpr const char* kIndexSuffix = ".index";

std::uint64_t total_bytes(const std::vector<StagedFile>& files) {
  std::uint64_t total = 0;
  for (const StagedFile& file : files)
    total = std::reduce(file.partition_bytes.begin(), file.partition_bytes.end(), total);
  return total;
}

bool try_take(std::atomic<std::int64_t>& spare, std::size_t amount) {
  const auto wanted = static_cast<std::int64_t>(amount);
  if ((spare -= wanted) >= 0) return true;
  spare += wanted;
  return false;
}

}  // namespace

FileSegment::FileSegment(FileCache& cache, std::vector<int> maps, std::vector<StagedFile> staged,
                         const std::string& name)
    : Segment(std::move(maps), total_bytes(staged)),
      cache_(cache),
      index_memory_(cache.pool, "the indexes of map outputs") {
  try {
    for (StagedFile& file : staged) add(std::move(file), name);
  } catch (const IoError&) {
    cache_.spare_index_bytes += static_cast<std::int64_t>(index_memory_.size());
    remove_files_before(kMaxPartitions);
    throw;
  }
}

FileSegment::FileSegment(FileCache& cache, int map, const std::string& directory, const std::string& name)
    : Segment({map}, 0), cache_(cache), index_memory_(cache.pool, "the indexes of map outputs") {
  pairs_.push_back(
      {fmt::format("{}/{}_0", directory, name), {0, kMaxPartitions}, {0, std::numeric_limits<std::int64_t>::max()}});
}

FileSegment::~FileSegment() {
  for (const Pair& pair : pairs_) close(pair);
  cache_.spare_index_bytes += static_cast<std::int64_t>(index_memory_.size());
}

void FileSegment::add(StagedFile staged, const std::string& name) {
  const std::vector<std::uint64_t>& sizes = staged.partition_bytes;
  const std::uint64_t offset = pairs_.empty() ? 0 : pairs_.back().extent.offset + pairs_.back().extent.size_bytes;
  Pair& pair =
      pairs_.emplace_back(Pair{fmt::format("{}/{}_{}", staged.data.directory(), name, staged.first_partition),
                               {staged.first_partition, staged.first_partition + static_cast<int>(sizes.size())},
                               {offset, std::reduce(sizes.begin(), sizes.end())}});
  // The index comes last, so that a kill never leaves it without its data.
  staged.data.rename_to(pair.path + kDataSuffix);
  staged.index.rename_to(pair.path + kIndexSuffix);

  const std::size_t index_bytes = (sizes.size() + 1) * sizeof(std::uint64_t);
  if (!try_take(cache_.spare_index_bytes, index_bytes)) return;
  if (!index_memory_.try_resize(index_memory_.size() + index_bytes)) {
    cache_.spare_index_bytes += static_cast<std::int64_t>(index_bytes);
    return;
  }
  pair.offsets.resize(sizes.size() + 1);
  std::partial_sum(sizes.begin(), sizes.end(), pair.offsets.begin() + 1);
}

void FileSegment::offsets(int first, std::span<std::uint64_t> into) const {
  auto pair = std::ranges::upper_bound(pairs_, first, {}, [](const Pair& each) { return each.partitions.end; });
  for (; pair != pairs_.end() && !into.empty(); ++pair) {
    // Where one file ends the next starts, so each gives its own end too.
    const auto skipped = static_cast<std::size_t>(first - pair->partitions.first);
    const std::span<std::uint64_t> own =
        into.first(std::min(into.size(), static_cast<std::size_t>(pair->partitions.end - first) + 1));
    if (pair->offsets.empty()) {
      read_offsets(*open(*pair, pair->index, kIndexSuffix), skipped, own);
      if (own.back() > pair->extent.size_bytes) throw CorruptData("the index points past its data");
    } else {
      std::copy_n(pair->offsets.data() + skipped, own.size(), own.begin());
    }
    for (std::uint64_t& offset : own) offset += pair->extent.offset;
    into = into.subspan(own.size() == into.size() ? own.size() : own.size() - 1);
    first = pair->partitions.end;
  }
  std::ranges::fill(into, size_bytes());
}

void FileSegment::read(std::uint64_t offset, std::span<char> into) const {
  const auto end_of = [](const Pair& pair) { return pair.extent.offset + pair.extent.size_bytes; };
  for (auto pair = std::ranges::upper_bound(pairs_, offset, {}, end_of); !into.empty(); ++pair) {
    if (pair == pairs_.end()) throw CorruptData("a block runs past the end of its data");
    const std::span<char> own = into.first(std::min<std::uint64_t>(into.size(), end_of(*pair) - offset));
    if (open(*pair, pair->data, kDataSuffix)->read_at(offset - pair->extent.offset, own) != own.size()) {
      throw CorruptData(pair->path + kDataSuffix + " is cut short");
    }
    offset += own.size();
    into = into.subspan(own.size());
  }
}

bool FileSegment::is_whole() const {
  const auto agrees = [this](const Pair& pair) {
    const std::vector<std::uint64_t> sizes =
        read_index(*cache_.files.open(pair.path + kIndexSuffix, FileSystem::Mode::kRead));
    return std::reduce(sizes.begin(), sizes.end()) ==
           cache_.files.open(pair.path + kDataSuffix, FileSystem::Mode::kRead)->status().size_bytes;
  };
  try {
    return std::ranges::all_of(std::span(pairs_).subspan(removed_), agrees);
  } catch (const Error&) {
    return false;
  }
}

bool FileSegment::has_files_before(int end) const {
  const std::size_t next = removed_;
  return next < pairs_.size() && pairs_[next].partitions.end <= end;
}

void FileSegment::remove_files_before(int end) {
  for (std::size_t next = removed_; next < pairs_.size() && pairs_[next].partitions.end <= end; next = removed_) {
    if (!removed_.compare_exchange_strong(next, next + 1)) continue;
    close(pairs_[next]);
    cache_.files.remove_all(pairs_[next].path + kIndexSuffix);
    cache_.files.remove_all(pairs_[next].path + kDataSuffix);
  }
}

std::shared_ptr<File> FileSegment::open(const Pair& pair, std::shared_ptr<File>& kept, std::string_view suffix) const {
  const std::lock_guard lock(mutex_);
  if (kept) return kept;
  if (std::cmp_less(&pair - pairs_.data(), removed_.load()))
    throw CorruptData(pair.path + kDataSuffix + " has been removed");
  std::shared_ptr<File> opened = cache_.files.open(pair.path + std::string(suffix), FileSystem::Mode::kRead);
  if (try_take(cache_.spare_descriptors, 1)) kept = opened;
  return opened;
}

void FileSegment::close(const Pair& pair) const {
  const std::lock_guard lock(mutex_);
  for (std::shared_ptr<File>* kept : {&pair.data, &pair.index}) {
    if (std::exchange(*kept, nullptr)) ++cache_.spare_descriptors;
  }
}

}  // namespace faro::detail
