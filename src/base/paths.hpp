#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace faro::detail {

/// A file descriptor that has a name in the file system.
struct NamedDescriptor {
  int number = 0;
  /// False for one of another process, as in /proc/1/fd/1.
  bool is_own = true;
};

/// The descriptor that `path` names, as /dev/stdout, /dev/fd/3, /proc/self/fd/3 and links to those do. It need not be
/// open. `-` names standard output.
[[nodiscard]] std::optional<NamedDescriptor> descriptor_named_by(const std::string& path);

/// Whether `path` names a descriptor of this process that is closed, or open only for reading.
[[nodiscard]] bool names_unwritable_descriptor(const std::string& path);

/// The absolute path, without links. It need not exist. Empty if it cannot be found out.
[[nodiscard]] std::filesystem::path real_path(const std::string& path);
/// Whether the two name one place, or one lies in the other.
[[nodiscard]] bool are_nested(const std::string& one, const std::string& other);

/// Whether a file written at `target` would take the place of the one at `other`, which need not exist yet.
[[nodiscard]] bool would_replace(const std::string& target, const std::string& other);

}  // namespace faro::detail
