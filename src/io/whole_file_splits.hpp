// Where there are enough compressed files to keep every thread busy, each is decoded by the map task that reads it, and
// nothing goes to scratch. Their decoded sizes are then unknown, so a split is a run of whole files.
#pragma once

#include <cstdint>
#include <vector>

#include "faro/format.hpp"
#include "io/file_list.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

struct WholeFileSplit {
  std::size_t first_file = 0;
  /// An estimate, once decoded.
  std::uint64_t size_bytes = 0;
};

struct DecodingTrial {
  /// About how many bytes a hundred stored ones become.
  std::uint64_t expansion_percent = 100;
  /// The files can all be read again, none is so large that its task would hold the others up, and their decoders are
  /// small.
  bool suits_map_tasks = false;
};

/// Collective, inside an action.
[[nodiscard]] DecodingTrial try_whole_file_splits(Runtime& runtime, const FileList& files, const Format& format);

/// Collective, inside an action.
[[nodiscard]] std::vector<WholeFileSplit> find_whole_file_splits(Runtime& runtime, const FileList& files,
                                                                 const DecodingTrial& trial);

/// Collective, inside an action. Decodes every file, and returns their sizes.
[[nodiscard]] std::vector<std::uint64_t> measure_files(Runtime& runtime, const FileList& files, const Format& format,
                                                       const std::vector<WholeFileSplit>& splits);

}  // namespace faro::detail
