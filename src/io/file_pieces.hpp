// The work of decoding inputs, divided into tasks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "faro/format.hpp"
#include "io/file_list.hpp"
#include "scheduler/runtime.hpp"
#include "storage/byte_source.hpp"

namespace faro::detail {

/// Opening a file costs about as much as decoding this much of it.
constexpr std::uint64_t kOpeningBytes = kKiB;

/// Whole frames of a file, or all of a stream.
struct Piece {
  const InputFile& file;
  std::size_t file_index;
  ByteRange range;

  [[nodiscard]] bool is_stream() const { return file.kind == InputFile::Kind::kStream; }
};

/// The bytes of the piece's records: decompressed, and as UTF-8 with LF where the format requires text. Throws Error.
[[nodiscard]] std::unique_ptr<ByteSource> open_decoded(const Runtime& runtime, TaskMemory& memory, const Piece& piece,
                                                       const Format& format);

/// For each large file of many frames, where its pieces after the first start.
using FrameCuts = std::map<std::size_t, std::vector<std::uint64_t>>;

/// Collective, inside an action. The cuts are about `spacing` apart.
[[nodiscard]] FrameCuts find_frame_cuts(Runtime& runtime, const FileList& files, const Format& format,
                                        std::uint64_t spacing);

/// Cuts the files that are not plain into pieces, and gives each task a run of those. Threads may share it.
class DecodingTasks {
 public:
  /// `files` must outlive it.
  DecodingTasks(const FileList& files, FrameCuts cuts, std::uint64_t task_bytes);

  [[nodiscard]] int count() const { return static_cast<int>(tasks_.size()); }
  /// A stream has a task to itself, since it may wait.
  [[nodiscard]] bool reads_stream(int task) const { return tasks_[static_cast<std::size_t>(task)].is_stream; }
  void for_each_piece(int task, const std::function<void(const Piece&)>& visit) const;

 private:
  struct Run {
    std::size_t first_file = 0;
    std::uint64_t first_offset = 0;
    std::size_t pieces = 0;
    bool is_stream = false;
  };

  void walk(const Run& run, const std::function<void(const Piece&)>& visit) const;

  const FileList& files_;
  const FrameCuts cuts_;
  std::vector<Run> tasks_;
};

}  // namespace faro::detail
