#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "io/input_files.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// The bytes of a job's compressed files and streams, decoded once and laid end to end in scratch. Each decoding task
/// leaves one map output, so a file of many frames spans several, and many small files share one.
class DecodedInputs {
 public:
  explicit DecodedInputs(Runtime& runtime) : spool_(runtime) {}

  /// Collective, inside an action. Gives each file that is not plain its decoded size and offset. `files` must
  /// stay in place for as long as this is read.
  void fill(std::vector<InputFile>& files, const Format& format);

  [[nodiscard]] const ShuffleFiles& spool() const { return spool_; }
  /// The last map that starts at or before `offset`.
  [[nodiscard]] int map_at(std::uint64_t offset) const;
  [[nodiscard]] ByteRange map_range(int map) const;
  [[nodiscard]] int map_rank(int map) const { return ranks_[static_cast<std::size_t>(map)]; }

 private:
  ShuffleFiles spool_;
  std::optional<Recipe> recipe_;
  /// Each map's first offset, and last of all the end.
  std::vector<std::uint64_t> starts_{0};
  std::vector<int> ranks_;
};

}  // namespace faro::detail
