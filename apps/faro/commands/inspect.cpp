#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "base/errors.hpp"
#include "base/host.hpp"
#include "base/log.hpp"
#include "commands/commands.hpp"
#include "commands/inspect_parquet.hpp"
#include "storage/frame_reader.hpp"
#include "store/block_directory.hpp"
#include "store/index_file.hpp"

namespace faro::tool {
namespace {

namespace fs = std::filesystem;
using detail::CorruptData;
using detail::File;
using detail::FileSystem;

std::unique_ptr<File> open(const fs::path& path) {
  return detail::posix_file_system().open(path, FileSystem::Mode::kRead);
}

/// Spark's data files hold a codec's own stream. Those of its codecs start with other bytes than a frame does.
bool holds_frames(File& data) {
  std::array<char, 2> start{};
  return data.read_at(0, start) == start.size() && start[0] == detail::kFrameVersion &&
         static_cast<unsigned char>(start[1]) <= static_cast<unsigned char>(detail::kDirectoryCodec);
}

std::uint64_t count_records(detail::FrameReader& frames, std::uint32_t partition) {
  std::uint64_t records = 0;
  detail::for_each_record(frames, [&](const detail::RecordView& record) {
    if (record.route != partition) throw CorruptData("a frame belongs to another partition");
    ++records;
  });
  return records;
}

/// The size of the directory that starts a partition of several maps' blocks, or zero. Throws CorruptData.
std::size_t verify_directory(File& data, std::uint64_t offset, std::uint64_t size_bytes) {
  std::string bytes(sizeof(detail::FrameHeader), '\0');
  if (size_bytes < bytes.size() || data.read_at(offset, bytes) != bytes.size()) return 0;
  if (detail::load<detail::FrameHeader>(bytes.data()).codec != detail::kDirectoryCodec) return 0;
  bytes.resize(std::min<std::uint64_t>(detail::Directory::size_of(bytes), size_bytes));
  bytes.resize(data.read_at(offset, bytes));
  const detail::Directory directory(bytes);
  std::uint64_t listed_bytes = bytes.size();
  for (std::size_t index = 0; index < directory.size(); ++index) listed_bytes += directory[index].size_bytes;
  if (listed_bytes != size_bytes) throw CorruptData("its directory lists blocks of another size");
  return bytes.size();
}

/// A data file's name ends with the first partition that it has.
std::uint32_t first_partition_of(const fs::path& path) {
  const std::string stem = path.stem();
  std::uint32_t first = 0;
  std::from_chars(stem.data() + (stem.rfind('_') + 1), stem.data() + stem.size(), first);
  return first;
}

/// Prints a row for each partition, and returns whether all is whole.
bool print_partitions(const std::vector<std::uint64_t>& sizes, std::uint32_t first,
                      const std::shared_ptr<File>& framed_data) {
  const std::size_t memory_bytes = detail::host_memory_limit().bytes / 2;
  detail::MemoryPool pool(memory_bytes, 1, memory_bytes);
  detail::TaskMemory memory(pool);
  detail::FrameReader frames(memory);
  bool whole = true;
  fmt::print("partition\toffset\tbytes{}\n", framed_data ? "\trecords" : "");
  std::uint64_t offset = 0;
  for (std::uint32_t partition = 0; partition < sizes.size(); offset += sizes[partition++]) {
    std::string verdict;
    try {
      if (framed_data) {
        const std::size_t skipped = verify_directory(*framed_data, offset, sizes[partition]);
        detail::FileRange blocks(framed_data, offset + skipped, sizes[partition] - skipped);
        frames.start(blocks, sizes[partition] - skipped);
        verdict = fmt::format("\t{}", count_records(frames, first + partition));
      }
    } catch (const CorruptData& error) {
      verdict = fmt::format("\tdamaged: {}", error.what());
      whole = false;
    }
    fmt::print("{}\t{}\t{}{}\n", first + partition, offset, sizes[partition], verdict);
  }
  return whole;
}

bool inspect(const fs::path& index_path) {
  std::vector<std::uint64_t> sizes;
  try {
    sizes = detail::read_index(*open(index_path));
  } catch (const CorruptData& error) {
    refuse("{} is not a shuffle index: {}", index_path.string(), error.what());
  }
  const std::uint64_t total = std::reduce(sizes.begin(), sizes.end());
  fmt::print("# {}: {} partitions, {} bytes\n", detail::printable(index_path.string()), sizes.size(), total);

  const fs::path data_path = fs::path(index_path).replace_extension(".data");
  std::shared_ptr<File> data = fs::exists(data_path) ? open(data_path) : nullptr;
  const bool sizes_agree = !data || data->status().size_bytes == total;
  if (!sizes_agree) fmt::print("# damaged: the data file has {} bytes\n", data->status().size_bytes);
  if (!data || !holds_frames(*data)) {
    fmt::print("# not verified: {}\n",
               data ? "the data file does not start with a frame of faro's" : "there is no data file");
    data.reset();
  }
  return print_partitions(sizes, data ? first_partition_of(index_path) : 0, data) && sizes_agree;
}

std::vector<fs::path> indexes_at(fs::path path) {
  if (!fs::is_directory(path)) return {path.extension() == ".data" ? path.replace_extension(".index") : path};
  std::vector<fs::path> indexes;
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    if (entry.path().extension() == ".index") indexes.push_back(entry.path());
  }
  if (indexes.empty()) refuse("{} has no .index file; --keep-scratch makes a job leave them", path.string());
  std::sort(indexes.begin(), indexes.end());
  return indexes;
}

class InspectCommand final : public Command {
 public:
  Options options() override { return {}; }

  int run(std::vector<std::string> operands) override {
    if (operands.empty())
      refuse("inspect needs a PATH: a Parquet file, an index file, its data file, or a directory of them");
    bool whole = true;
    for (const std::string& operand : operands) {
      if (inspect_parquet(operand)) continue;
      for (const fs::path& index : indexes_at(operand)) whole = inspect(index) && whole;
    }
    return whole ? 0 : kDifferenceStatus;
  }
};

}  // namespace

CommandSpec inspect_command() {
  return {
      "inspect",
      "PATH...",
      "show a Parquet file, or verify shuffle files",
      {{"faro inspect sales.parquet", "its columns and its row groups"},
       {"faro sort in.txt --keep-scratch -T . -o out.txt && faro inspect faro-*", "look at a job's map outputs"}},
      "PATH is a Parquet file, whose footer is read, or else a shuffle file.\n"
      "That is an index file, faro's or Spark's, its data file, or a directory of them. Each partition's offset and\n"
      "size are printed, and faro's frames are verified. The exit status is 1 if anything is damaged.",
      make_command<InspectCommand>};
}

}  // namespace faro::tool
