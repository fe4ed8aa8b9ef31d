#include "shuffle/index_shuffle_block_resolver.hpp"

#include <numeric>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kData = "data";
constexpr std::string_view kIndex = "index";

}  // namespace

std::vector<std::uint64_t> IndexShuffleBlockResolver::commit(ShuffleId shuffle, int map, ScratchFile data,
                                                             std::vector<std::uint64_t> partition_bytes,
                                                             OutputKind kind) {
  ScratchFile index = ScratchFile::beside(data);
  const std::unique_ptr<File> index_file = index.open(FileSystem::Mode::kCreate);
  write_index(*index_file, partition_bytes);
  index_file->close();

  const Key key{shuffle, map};
  const std::lock_guard lock(mutex_);
  const auto [found, is_first] = outputs_.try_emplace(key, Output{&data.directory()});
  Output& output = found->second;
  // Shared files that the driver does not know of may be a dead run's, of another plan.
  if (!is_first && !is_shared()) {
    auto sizes = sizes_if_whole(key, output);
    if (sizes && sizes->size() == partition_bytes.size()) return std::move(*sizes);
  }
  // The index goes first and comes last, so that a kill never leaves it beside another attempt's data.
  if (!is_first || is_shared()) remove_files(key, output);
  output = {&data.directory(), is_shared() ? OutputKind::kShuffle : kind, output.stays_open, nullptr, nullptr};
  data.rename_to(path(key, output, kData));
  index.rename_to(path(key, output, kIndex));
  return partition_bytes;
}

Extent IndexShuffleBlockResolver::locate(ShuffleId shuffle, int map, IdRange partitions) {
  const Extent extent = read_extent(*open({shuffle, map}, &Output::index, kIndex), partitions);
  if (extent.size_bytes == 0) throw CorruptData("the index has no bytes for a block that is not empty");
  return extent;
}

std::shared_ptr<File> IndexShuffleBlockResolver::open_data(ShuffleId shuffle, int map) {
  return open({shuffle, map}, &Output::data, kData);
}

void IndexShuffleBlockResolver::remove(ShuffleId shuffle, IdRange maps) {
  std::map<Key, Output> removed;
  {
    const std::lock_guard lock(mutex_);
    const auto end = outputs_.lower_bound({shuffle, maps.end});
    for (auto next = outputs_.lower_bound({shuffle, maps.first}); next != end;) {
      if (next->second.stays_open) ++spare_open_outputs_;
      removed.insert(outputs_.extract(next++));
    }
  }
  if (scratch_.keeps_files() || is_shared()) return;
  for (const auto& [key, output] : removed) remove_files(key, output);
}

bool IndexShuffleBlockResolver::is_broken(ShuffleId shuffle, int map) {
  const std::lock_guard lock(mutex_);
  const Output* const output = find({shuffle, map});
  return output != nullptr && !sizes_if_whole({shuffle, map}, *output);
}

void IndexShuffleBlockResolver::discard(ShuffleId shuffle, int map) {
  const std::lock_guard lock(mutex_);
  const Output* const output = find({shuffle, map});
  if (output == nullptr) return;
  remove_files({shuffle, map}, *output);
  if (output->stays_open) ++spare_open_outputs_;
  outputs_.erase({shuffle, map});
}

void IndexShuffleBlockResolver::close_files() {
  const std::lock_guard lock(mutex_);
  for (auto& [key, output] : outputs_) output.data = output.index = nullptr;
}

IndexShuffleBlockResolver::Output* IndexShuffleBlockResolver::find(Key key) {
  if (is_shared()) return &outputs_.try_emplace(key, Output{&scratch_.shared_directory()}).first->second;
  const auto found = outputs_.find(key);
  return found != outputs_.end() ? &found->second : nullptr;
}

std::string IndexShuffleBlockResolver::path(Key key, const Output& output, std::string_view suffix) {
  const std::string_view prefix = output.kind == OutputKind::kShuffle ? "shuffle" : "spool";
  return fmt::format("{}/{}_{}_{}_0.{}", *output.directory, prefix, key.first, key.second, suffix);
}

std::shared_ptr<File> IndexShuffleBlockResolver::open(Key key, std::shared_ptr<File> Output::*file,
                                                      std::string_view suffix) {
  const std::lock_guard lock(mutex_);
  Output* const found = find(key);
  if (found == nullptr) fail("this rank does not have it");
  Output& output = *found;
  if (output.*file) return output.*file;

  std::shared_ptr<File> opened = scratch_.files().open(path(key, output, suffix), FileSystem::Mode::kRead);
  if (!output.stays_open && spare_open_outputs_ > 0) {
    output.stays_open = true;
    --spare_open_outputs_;
  }
  if (output.stays_open) output.*file = opened;
  return opened;
}

std::optional<std::vector<std::uint64_t>> IndexShuffleBlockResolver::sizes_if_whole(Key key,
                                                                                    const Output& output) const {
  try {
    std::vector<std::uint64_t> sizes =
        read_index(*scratch_.files().open(path(key, output, kIndex), FileSystem::Mode::kRead));
    const std::uint64_t data_bytes = scratch_.files().status(path(key, output, kData)).size_bytes;
    if (std::reduce(sizes.begin(), sizes.end()) == data_bytes) return sizes;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void IndexShuffleBlockResolver::remove_files(Key key, const Output& output) const {
  scratch_.files().remove_all(path(key, output, kIndex));
  scratch_.files().remove_all(path(key, output, kData));
}

}  // namespace faro::detail
