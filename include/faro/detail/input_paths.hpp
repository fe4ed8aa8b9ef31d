#pragma once

#include <string>
#include <vector>

namespace faro::detail {

/// What a caller names as a source's inputs.
struct InputPaths {
  std::vector<std::string> paths;
  /// Unless it is empty, a file of more paths, each ended by a NUL.
  std::string list = {};
};

}  // namespace faro::detail
