#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/scratch.hpp"

namespace faro::detail {

/// A data file and its index, under temporary names.
struct StagedFile {
  ScratchFile data;
  ScratchFile index;
  int first_partition = 0;
  std::vector<std::uint64_t> partition_bytes;
};

/// A large segment is cut into files by partition, so that each can be removed once its partitions have been read. A
/// file ends when it has this much of both.
struct FileSize {
  std::uint64_t least_bytes = std::numeric_limits<std::uint64_t>::max();
  int least_partitions = 0;
};

/// Writes a segment's bytes, in order, to scratch. For one thread.
class SegmentWriter {
 public:
  SegmentWriter(Scratch& scratch, FileSize file_size) : scratch_(scratch), file_size_(file_size) {}

  /// `partition_bytes` covers these bytes and all before them. Only its last partition may still grow.
  void write(std::span<const std::string_view> pieces, std::span<const std::uint64_t> partition_bytes);
  [[nodiscard]] std::vector<StagedFile> finish(std::span<const std::uint64_t> partition_bytes);

 private:
  /// Whether the open file is known to end at `counted_bytes_`.
  [[nodiscard]] bool find_file_end(std::span<const std::uint64_t> partition_bytes);
  void append(std::span<const std::string_view> pieces);
  void end_file(std::span<const std::uint64_t> partition_bytes, std::size_t end_partition);

  Scratch& scratch_;
  const FileSize file_size_;
  std::vector<StagedFile> files_;

  // Of the open file.
  std::optional<ScratchFile> name_;
  std::unique_ptr<File> file_;
  std::size_t first_partition_ = 0;
  std::uint64_t written_bytes_ = 0;
  /// Its partitions before this one are complete, and have so many bytes.
  std::size_t counted_partition_ = 0;
  std::uint64_t counted_bytes_ = 0;
};

}  // namespace faro::detail
