#pragma once

#include <string>
#include <vector>

#include "storage/file_system.hpp"

namespace faro::detail {

/// Puts the files and directories that a pattern matches in its place, in name order. `*`, `?` and `[...]` match within
/// one name, and `**` any number of directories. None matches a hidden name. A path that exists is no pattern. Throws
/// Error for a pattern that matches nothing.
[[nodiscard]] std::vector<std::string> expand_globs(FileSystem& files, const std::vector<std::string>& paths);

}  // namespace faro::detail
