#pragma once

#include <string>
#include <vector>

namespace faro::detail {

/// What a caller names as a source's inputs.
struct InputPaths {
  std::vector<std::string> paths;
  /// Unless it is empty, a file of more paths, each ended by a NUL.
  std::string list = {};

  /// How a message speaks of these inputs.
  [[nodiscard]] std::string name() const {
    if (!list.empty()) return "the files in " + list;
    if (paths.empty()) return "no input";
    const std::string first = paths.front() == "-" ? "standard input" : paths.front();
    return paths.size() == 1 ? first : first + " and the other inputs";
  }
};

}  // namespace faro::detail
