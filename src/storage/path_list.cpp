#include "storage/path_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include "base/checksum.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {

void PathList::add(const std::string& path) {
  const auto shared = std::min<std::ptrdiff_t>(std::ranges::mismatch(path, last_).in1 - path.begin(), UCHAR_MAX);
  bytes_ += static_cast<char>(shared);
  bytes_.append(path.begin() + shared, path.end()) += '\0';
  last_ = path;
}

void PathList::walk(FileSystem& files, const Visit& visit) const {
  std::string path;
  for (std::size_t next = 0; next < bytes_.size();) {
    const std::string_view rest = bytes_.c_str() + next + 1;
    path.resize(static_cast<unsigned char>(bytes_[next]));
    walk(files, path += rest, visit);
    next += rest.size() + 2;
  }
}

void PathList::walk(FileSystem& files, const std::string& path, const Visit& visit) {
  const FileStatus status = files.fresh_status(path);
  visit(path, status);
  if (status.type != FileStatus::Type::kDirectory) return;
  files.for_each_name(path, [&](std::string_view name) {
    if (!is_hidden_name(name)) walk(files, std::filesystem::path(path) / name, visit);
  });
}

std::uint64_t version_of(const std::string& path, const FileStatus& status) {
  // A directory's times change with entries that no job reads, and a pipe's say nothing of its content.
  if (status.type == FileStatus::Type::kDirectory || status.type == FileStatus::Type::kStream) return 0;
  return checksum(0, fmt::format("{} {} {} ", status.size_bytes, status.modified_ns, status.changed_ns), path);
}

}  // namespace faro::detail
