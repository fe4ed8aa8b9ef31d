#include "io/globs.hpp"

#include <fnmatch.h>

#include "base/errors.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {
namespace {

constexpr const char* kWildcards = "*?[";

/// Adds what `pattern` matches under `directory`, which is empty or ends with a slash.
void add_matches(FileSystem& files, const std::string& directory, std::string_view pattern,
                 std::vector<std::string>& found) {
  const std::size_t wildcard = pattern.find_first_of(kWildcards);
  if (wildcard == std::string_view::npos) {
    const std::string path = directory + std::string(pattern);
    if (files.status(path).type != FileStatus::Type::kMissing) found.push_back(path);
    return;
  }
  const std::size_t start = pattern.rfind('/', wildcard) + 1;
  const std::size_t end = std::min(pattern.find('/', wildcard), pattern.size());
  const std::string parent = directory + std::string(pattern.substr(0, start));
  const std::string part(pattern.substr(start, end - start));
  const std::string listed = parent.empty() ? "." : parent;
  if (files.status(listed).type != FileStatus::Type::kDirectory) return;

  const bool recurses = part == "**" && end != pattern.size();
  if (recurses) add_matches(files, parent, pattern.substr(end + 1), found);
  for (const std::string& name : files.list(listed)) {
    if ((is_hidden_name(name) && name.front() != part.front()) || fnmatch(part.c_str(), name.c_str(), 0) != 0) continue;
    if (end == pattern.size()) {
      found.push_back(parent + name);
    } else if (files.status(parent + name).type == FileStatus::Type::kDirectory) {
      add_matches(files, parent + name + '/', pattern.substr(recurses ? start : end + 1), found);
    }
  }
}

}  // namespace

std::vector<std::string> expand_globs(FileSystem& files, const std::vector<std::string>& paths) {
  std::vector<std::string> all;
  for (const std::string& path : paths) {
    if (path.find_first_of(kWildcards) == std::string::npos || files.status(path).type != FileStatus::Type::kMissing) {
      all.push_back(path);
      continue;
    }
    std::vector<std::string> found;
    add_matches(files, "", path, found);
    if (found.empty()) fail(kIo, "no file matches {}", path);
    std::ranges::sort(found);
    std::unique_copy(found.begin(), found.end(), std::back_inserter(all));
  }
  return all;
}

}  // namespace faro::detail
