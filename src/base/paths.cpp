#include "base/paths.hpp"

#include <fcntl.h>
#include <fnmatch.h>

#include <charconv>
#include <filesystem>
#include <system_error>

namespace faro::detail {

std::optional<NamedDescriptor> descriptor_named_by(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int kMostLinks = 40;
  if (path == "-") return NamedDescriptor{1};
  std::error_code unknown;
  fs::path next = fs::absolute(path, unknown);
  for (int links = 0; !next.empty() && links < kMostLinks; ++links) {
    const fs::path directory = fs::weakly_canonical(next.parent_path(), unknown);
    const std::string name = next.filename();
    int number = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    if (error == std::errc() && end == name.data() + name.size() &&
        fnmatch("/proc/+([0-9])?(/task/+([0-9]))/fd", directory.c_str(), FNM_EXTMATCH) == 0) {
      const std::string own_directory = fs::canonical("/proc/self", unknown).native() + '/';
      return NamedDescriptor{number, directory.native().starts_with(own_directory)};
    }
    const fs::path target = fs::read_symlink(next, unknown);
    next = target.empty() ? target : directory / target;
  }
  return std::nullopt;
}

bool names_unwritable_descriptor(const std::string& path) {
  const std::optional<NamedDescriptor> descriptor = descriptor_named_by(path);
  if (!descriptor || !descriptor->is_own) return false;
  const int flags = fcntl(descriptor->number, F_GETFL);
  return flags < 0 || (flags & O_ACCMODE) == O_RDONLY;
}

std::filesystem::path real_path(const std::string& path) {
  std::error_code unknown;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
}

bool are_nested(const std::string& one, const std::string& other) {
  const std::string first = real_path(one) / "";
  const std::string second = real_path(other) / "";
  return first.starts_with(second) || second.starts_with(first);
}

bool would_replace(const std::string& target, const std::string& other) {
  std::error_code unknown;
  // A descriptor, a device or a pipe takes one after the other.
  if (target.empty() || descriptor_named_by(target) || std::filesystem::is_other(target, unknown)) return false;
  return !real_path(target).empty() && real_path(target) == real_path(other);
}

}  // namespace faro::detail
