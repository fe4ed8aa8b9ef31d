#pragma once

#include <string>
#include <string_view>

#include "storage/file_system.hpp"

// A run that is killed cannot remove its scratch and staging files. So their names say which process made them, and a
// later run on the same host removes those whose process is gone. Whether a process on another host lives cannot be
// told, so its files are left alone.

namespace faro::detail {

/// A new name that starts with `prefix`, and belongs to this process.
[[nodiscard]] std::string owned_name(std::string_view prefix);

/// Whether owned_name(prefix) could have made `name`, in any process on any host.
[[nodiscard]] bool is_owned_name(std::string_view name, std::string_view prefix);

enum class NameOwner { kThisProcess, kAlive, kDead, kUnknown };

/// What has become of the process that made `name` with owned_name(prefix). One on another host is unknown.
[[nodiscard]] NameOwner owner_of(std::string_view name, std::string_view prefix);

/// Removes what this user's dead processes left in `directory` under names with `prefix`, as far as it can.
void remove_leftovers(FileSystem& files, const std::string& directory, std::string_view prefix);

}  // namespace faro::detail
