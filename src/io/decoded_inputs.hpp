#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "faro/format.hpp"
#include "io/file_list.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// The bytes of a job's inputs that are not plain files, decoded once and laid end to end in scratch. Each decoding
/// task leaves one map output, so a file of many frames spans several, and many small files share one.
class DecodedInputs {
 public:
  /// `files` must outlive it.
  DecodedInputs(Runtime& runtime, const FileList& files)
      : files_(files), spool_(runtime), memory_(runtime.pool(), "the list of input files") {}

  /// How much of the stored files a decoding task should take. Zero if every file is plain.
  [[nodiscard]] std::uint64_t task_bytes() const;
  /// Collective, inside an action.
  void fill(const Format& format, std::uint64_t task_bytes);

  [[nodiscard]] const ShuffleFiles& spool() const { return spool_; }
  /// Empty for a plain file.
  [[nodiscard]] ByteRange file_range(std::size_t file) const {
    return file_starts_.empty() ? ByteRange{} : ByteRange{file_starts_[file], file_starts_[file + 1]};
  }
  /// The last map that starts at or before `offset`.
  [[nodiscard]] int map_at(std::uint64_t offset) const;
  [[nodiscard]] ByteRange map_range(int map) const;
  [[nodiscard]] int map_rank(int map) const { return ranks_[static_cast<std::size_t>(map)]; }

 private:
  const FileList& files_;
  ShuffleFiles spool_;
  MemoryPool::SetAside memory_;
  std::optional<Lineage> lineage_;
  /// Each file's first offset, and last of all the end. Empty if every file is plain.
  std::vector<std::uint64_t> file_starts_;
  /// The same for each map.
  std::vector<std::uint64_t> starts_{0};
  std::vector<int> ranks_;
};

}  // namespace faro::detail
