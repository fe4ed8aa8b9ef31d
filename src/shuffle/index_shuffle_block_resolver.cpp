#include "shuffle/index_shuffle_block_resolver.hpp"

#include <numeric>

#include "base/errors.hpp"

namespace faro::detail {

IndexShuffleBlockResolver::IndexShuffleBlockResolver(Scratch& scratch, int most_open_outputs)
    : scratch_(scratch), spare_open_outputs_(most_open_outputs) {}

std::vector<std::uint64_t> IndexShuffleBlockResolver::commit(ShuffleId shuffle, int map, ScratchFile data,
                                                             std::vector<std::uint64_t> partition_bytes,
                                                             OutputKind kind) {
  ScratchFile index = ScratchFile::beside(data);
  const std::unique_ptr<File> index_file = index.open(FileSystem::Mode::kCreate);
  write_index(*index_file, partition_bytes);
  index_file->close();

  const Key key{shuffle, map};
  const std::lock_guard cutting(cut_mutex_);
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
  release(output);
  output = {&data.directory(), is_shared() ? OutputKind::kShuffle : kind};
  data.rename_to(path(key, output, Part::kData));
  index.rename_to(path(key, output, Part::kIndex));
  return partition_bytes;
}

void IndexShuffleBlockResolver::release(Output& output) {
  output.data = output.index = nullptr;
  if (output.stays_open) ++spare_open_outputs_;
}

Extent IndexShuffleBlockResolver::locate(ShuffleId shuffle, int map, IdRange partitions) {
  const Extent extent = read_extent(*open({shuffle, map}, Part::kIndex), partitions);
  if (extent.size_bytes == 0) throw CorruptData("the index has no bytes for a block that is not empty");
  return extent;
}

std::shared_ptr<File> IndexShuffleBlockResolver::open_data(ShuffleId shuffle, int map) {
  return open({shuffle, map}, Part::kData);
}

void IndexShuffleBlockResolver::remove(ShuffleId shuffle, IdRange maps) {
  std::map<Key, Output> removed;
  {
    const std::lock_guard lock(mutex_);
    const auto end = outputs_.lower_bound({shuffle, maps.end});
    for (auto next = outputs_.lower_bound({shuffle, maps.first}); next != end;) {
      release(next->second);
      removed.insert(outputs_.extract(next++));
    }
  }
  if (scratch_.keeps_files() || is_shared()) return;
  for (const auto& [key, output] : removed) remove_files(key, output);
}

void IndexShuffleBlockResolver::cut_short(ShuffleId shuffle, int partitions) {
  if (scratch_.keeps_files() || is_shared()) return;
  for (Key key{shuffle, -1};;) {
    const std::lock_guard cutting(cut_mutex_);
    std::unique_lock lock(mutex_);
    const auto next = outputs_.upper_bound(key);
    if (next == outputs_.end() || next->first.first != shuffle) return;
    key = next->first;
    const std::string data_path = path(key, next->second, Part::kData);
    lock.unlock();
    try {
      const std::uint64_t kept_bytes = read_extent(*open(key, Part::kIndex), {0, partitions}).size_bytes;
      if (kept_bytes >= scratch_.files().status(data_path).size_bytes) continue;
      scratch_.files().truncate(data_path, kept_bytes);
      lock.lock();
      if (Output* const output = find(key)) output->kept_bytes = kept_bytes;
    } catch (const Error&) {
      // Whoever needs this output will find it damaged.
    }
  }
}

bool IndexShuffleBlockResolver::is_broken(ShuffleId shuffle, int map) {
  const std::lock_guard cutting(cut_mutex_);
  const std::lock_guard lock(mutex_);
  const Output* const output = find({shuffle, map});
  return output != nullptr && !sizes_if_whole({shuffle, map}, *output);
}

void IndexShuffleBlockResolver::discard(ShuffleId shuffle, int map) {
  const std::lock_guard lock(mutex_);
  Output* const output = find({shuffle, map});
  if (output == nullptr) return;
  remove_files({shuffle, map}, *output);
  release(*output);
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

std::string IndexShuffleBlockResolver::path(Key key, const Output& output, Part part) {
  const std::string_view suffix = part == Part::kData ? "data" : "index";
  const std::string_view prefix = output.kind == OutputKind::kShuffle ? "shuffle" : "spool";
  return fmt::format("{}/{}_{}_{}_0.{}", *output.directory, prefix, key.first, key.second, suffix);
}

std::shared_ptr<File> IndexShuffleBlockResolver::open(Key key, Part part) {
  const std::lock_guard lock(mutex_);
  Output* const found = find(key);
  if (found == nullptr) fail(kIo, "this rank does not have it");
  Output& output = *found;
  std::shared_ptr<File>& kept = part == Part::kData ? output.data : output.index;
  if (kept) return kept;

  std::shared_ptr<File> opened = scratch_.files().open(path(key, output, part), FileSystem::Mode::kRead);
  if (!output.stays_open && spare_open_outputs_ > 0) {
    output.stays_open = true;
    --spare_open_outputs_;
  }
  if (output.stays_open) kept = opened;
  return opened;
}

std::optional<std::vector<std::uint64_t>> IndexShuffleBlockResolver::sizes_if_whole(Key key,
                                                                                    const Output& output) const {
  try {
    std::vector<std::uint64_t> sizes =
        read_index(*scratch_.files().open(path(key, output, Part::kIndex), FileSystem::Mode::kRead));
    const std::uint64_t data_bytes = scratch_.files().status(path(key, output, Part::kData)).size_bytes;
    if (output.kept_bytes.value_or(std::reduce(sizes.begin(), sizes.end())) == data_bytes) return sizes;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

void IndexShuffleBlockResolver::remove_files(Key key, const Output& output) const {
  scratch_.files().remove_all(path(key, output, Part::kIndex));
  scratch_.files().remove_all(path(key, output, Part::kData));
}

}  // namespace faro::detail
