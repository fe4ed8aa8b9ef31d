#pragma once

#include <string>
#include <vector>

#include "report/metrics_json.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

/// Files that `--metrics` and `faro bench` wrote, of this version or an earlier one.
struct SavedResults {
  std::vector<RunDocument> runs;
  std::vector<Json> benches;

  /// Throws Error, with the file and the place in it, unless it has all that the page needs.
  void read(FileSystem& files, const std::string& path);
};

}  // namespace faro::detail
