#include "base/paths.hpp"

#include <filesystem>
#include <system_error>

namespace faro::detail {

bool would_replace(const std::string& target, const std::string& other) {
  std::error_code unknown;
  const auto place_of = [&](const std::string& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unknown), unknown);
  };
  // Standard output, a device or a pipe takes one after the other.
  if (target.empty() || target == "-" || std::filesystem::is_other(target, unknown)) return false;
  return !place_of(target).empty() && place_of(target) == place_of(other);
}

}  // namespace faro::detail
