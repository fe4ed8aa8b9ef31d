#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "faro/detail/bytes.hpp"
#include "faro/options.hpp"
#include "formats/byte_spool.hpp"
#include "formats/output_target.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// What is to be written, a partition at a time.
struct OutputSource {
  int partitions = 0;
  std::uint64_t size_bytes = 0;
  std::function<Placement(int partition)> place;
  std::function<void(TaskContext&, int partition, ByteWriter&)> write;
  /// They come first, once. May be null.
  const SpooledBytes* comments = nullptr;
  /// Comes next, and starts every other part too. It has its terminator.
  std::string header;
};

/// Writes a result. Both calls are collective, inside one action.
///
/// A directory's parts are written in parallel. One file is written by the driver alone, in order, since several
/// writers are unsafe on NFS; a partition that is early waits in scratch. Either way the tasks compress.
class Output {
 public:
  /// Claims the target, so that a bad one is refused before the work. A path that ends in `/`, or is a directory,
  /// gets parts; `-` is standard output.
  Output(Runtime& runtime, const std::string& path, const WriteOptions& options);

  void write_and_commit(const OutputSource& source);

 private:
  void write_parts(const OutputSource& source);
  void write_in_order(const OutputSource& source);

  Runtime& runtime_;
  const WriteOptions options_;
  /// On every rank. Empty for one file.
  std::string staging_path_;
  /// Never kByName.
  Compression compression_;
  // On the driver.
  std::optional<DirectoryTarget> directory_;
  std::optional<FileTarget> file_;
};

}  // namespace faro::detail
