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
  const auto [found, is_first] = outputs_.try_emplace(key);
  Output& output = found->second;
  if (!is_first) {
    if (auto sizes = sizes_if_whole(key, output, partition_bytes.size())) return std::move(*sizes);
    remove_files(key, output);
  }
  output = {data.number(), kind, output.stays_open, nullptr, nullptr};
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
  if (scratch_.keeps_files()) return;
  for (const auto& [key, output] : removed) remove_files(key, output);
}

std::string IndexShuffleBlockResolver::path(Key key, const Output& output, std::string_view suffix) const {
  const std::string_view prefix = output.kind == OutputKind::kShuffle ? "shuffle" : "spool";
  return scratch_.path(output.directory, fmt::format("{}_{}_{}_0.{}", prefix, key.first, key.second, suffix));
}

std::shared_ptr<File> IndexShuffleBlockResolver::open(Key key, std::shared_ptr<File> Output::*file,
                                                      std::string_view suffix) {
  const std::lock_guard lock(mutex_);
  const auto found = outputs_.find(key);
  if (found == outputs_.end()) fail("this rank does not have it");
  Output& output = found->second;
  if (output.*file) return output.*file;

  std::shared_ptr<File> opened = scratch_.files().open(path(key, output, suffix), FileSystem::Mode::kRead);
  if (!output.stays_open && spare_open_outputs_ > 0) {
    output.stays_open = true;
    --spare_open_outputs_;
  }
  if (output.stays_open) output.*file = opened;
  return opened;
}

std::optional<std::vector<std::uint64_t>> IndexShuffleBlockResolver::sizes_if_whole(Key key, const Output& output,
                                                                                    std::size_t partitions) const {
  try {
    std::vector<std::uint64_t> sizes =
        read_index(*scratch_.files().open(path(key, output, kIndex), FileSystem::Mode::kRead));
    const std::uint64_t data_bytes = scratch_.files().status(path(key, output, kData)).size_bytes;
    if (sizes.size() == partitions && std::reduce(sizes.begin(), sizes.end()) == data_bytes) return sizes;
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
