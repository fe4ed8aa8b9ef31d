#pragma once

#include <sys/types.h>

#include <string>

namespace faro::detail {

/// Who may use a file: its owner, group, mode and access control list.
struct FileAccess {
  uid_t owner = 0;
  gid_t group = 0;
  unsigned permissions = 0;
  /// The extended attribute that holds the ACL, and its bytes. Both are empty for a file that has none.
  std::string acl_name;
  std::string acl;

  /// Takes away whatever `other` does not allow.
  void narrow_to(const FileAccess& other);
};

/// These two are the POSIX file system's FileSystem::access() and set_access(). They throw IoError.
[[nodiscard]] FileAccess read_file_access(const std::string& path);
void write_file_access(const std::string& path, FileAccess access);

}  // namespace faro::detail
