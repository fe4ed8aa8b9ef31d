#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "storage/file_system.hpp"

// A run that is killed cannot remove its scratch and staging files. So their names say which process made them, and a
// later run on the same host removes those whose process is gone. Whether a process on another host lives cannot be
// told, so its files are left alone.

namespace faro::detail {

/// A new name that starts with `prefix`, and belongs to this process.
[[nodiscard]] std::string owned_name(std::string_view prefix);

/// Removes what this user's dead processes left in `directory` under names with `prefix`, as far as it can.
/// `salvage` is first called with each path. If it throws IoError, the rest stay.
void remove_leftovers(FileSystem& files, const std::string& directory, std::string_view prefix,
                      const std::function<void(const std::string&)>& salvage = nullptr);

}  // namespace faro::detail
