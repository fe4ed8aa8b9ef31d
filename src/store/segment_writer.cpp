#include "store/segment_writer.hpp"

#include <utility>

#include "store/index_file.hpp"

namespace faro::detail {

void SegmentWriter::write(std::span<const std::string_view> pieces, std::span<const std::uint64_t> partition_bytes) {
  std::vector<std::string_view> for_file;
  for (std::string_view piece : pieces) {
    while (find_file_end(partition_bytes) && written_bytes_ + piece.size() > counted_bytes_) {
      const std::size_t rest = counted_bytes_ - written_bytes_;
      for_file.push_back(piece.substr(0, rest));
      piece.remove_prefix(rest);
      append(std::exchange(for_file, {}));
      end_file(partition_bytes, counted_partition_);
    }
    for_file.push_back(piece);
    written_bytes_ += piece.size();
  }
  append(for_file);
}

std::vector<StagedFile> SegmentWriter::finish(std::span<const std::uint64_t> partition_bytes) {
  append({});
  end_file(partition_bytes, partition_bytes.size());
  return std::move(files_);
}

bool SegmentWriter::find_file_end(std::span<const std::uint64_t> partition_bytes) {
  const auto is_enough = [this] {
    return counted_bytes_ >= file_size_.least_bytes &&
           std::cmp_greater_equal(counted_partition_ - first_partition_, file_size_.least_partitions);
  };
  while (!is_enough() && counted_partition_ + 1 < partition_bytes.size())
    counted_bytes_ += partition_bytes[counted_partition_++];
  return is_enough();
}

void SegmentWriter::append(std::span<const std::string_view> pieces) {
  if (!file_) file_ = name_.emplace(scratch_, ScratchFile::Purpose::kMapOutput).open(FileSystem::Mode::kCreate);
  file_->write(pieces);
}

void SegmentWriter::end_file(std::span<const std::uint64_t> partition_bytes, std::size_t end_partition) {
  std::exchange(file_, nullptr)->close();
  const std::span<const std::uint64_t> sizes =
      partition_bytes.subspan(first_partition_, end_partition - first_partition_);
  ScratchFile index = ScratchFile::beside(*name_);
  const std::unique_ptr<File> index_file = index.open(FileSystem::Mode::kCreate);
  write_index(*index_file, sizes);
  index_file->close();
  files_.push_back(
      {std::move(*name_), std::move(index), static_cast<int>(first_partition_), {sizes.begin(), sizes.end()}});
  first_partition_ = end_partition;
  written_bytes_ = counted_bytes_ = 0;
}

}  // namespace faro::detail
