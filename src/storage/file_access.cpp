#include "storage/file_access.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr const char* kPosixAcl = "system.posix_acl_access";
constexpr const char* kNfs4Acl = "system.nfs4_acl";
constexpr auto kSameOwner = static_cast<uid_t>(-1);
constexpr auto kSameGroup = static_cast<gid_t>(-1);
constexpr unsigned kBitsPerClass = 3;

bool means_no_attribute(int error_number) { return error_number == ENODATA || error_number == ENOTSUP; }

void keep_to_owner(FileAccess& access) { access = {access.owner, access.group, access.permissions & S_IRWXU}; }

/// In another group, a member of the old one counts among the others, and the reverse. So both get what both had.
void allow_for_another_group(FileAccess& access) {
  if (!access.acl.empty()) return keep_to_owner(access);
  const unsigned common = (access.permissions >> kBitsPerClass) & access.permissions & S_IRWXO;
  access.permissions = (access.permissions & S_IRWXU) | common << kBitsPerClass | common;
}

/// Returns whether the file now has the ACL, which also sets its permission bits.
bool write_acl(int file, FileAccess& access) {
  if (!access.acl.empty()) {
    if (::fsetxattr(file, access.acl_name.c_str(), access.acl.data(), access.acl.size(), 0) == 0) return true;
    keep_to_owner(access);
  }
  // A new file inherits its directory's default ACL, which a wider mode would bring into force.
  if (::fremovexattr(file, kPosixAcl) != 0 && !means_no_attribute(errno)) keep_to_owner(access);
  return false;
}

}  // namespace

void FileAccess::narrow_to(const FileAccess& other) {
  if (acl != other.acl) keep_to_owner(*this);
  permissions &= other.permissions;
  if (group != other.group) allow_for_another_group(*this);
  if (owner != other.owner) {
    // Neither owner could read both files, and this user has made the data.
    owner = ::geteuid();
    permissions &= ACCESSPERMS;
  }
}

FileAccess read_file_access(const std::string& path) {
  struct stat found {};
  if (::stat(path.c_str(), &found) != 0) throw IoError("examine", path, errno);
  FileAccess access{found.st_uid, found.st_gid, found.st_mode & ALLPERMS};
  std::string bytes(XATTR_SIZE_MAX, '\0');
  for (const char* name : {kPosixAcl, kNfs4Acl}) {
    const ssize_t size = ::getxattr(path.c_str(), name, bytes.data(), bytes.size());
    if (size > 0) {
      access.acl_name = name;
      access.acl = bytes.substr(0, static_cast<std::size_t>(size));
      break;
    }
    // An ACL that cannot be read may deny anyone.
    if (size < 0 && !means_no_attribute(errno)) keep_to_owner(access);
  }
  return access;
}

void write_file_access(const std::string& path, FileAccess access) {
  // Whoever else may write in the directory could have put a link here.
  const int file = ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (file < 0) throw IoError("set the mode of", path, errno);
  const auto close = [](const int* descriptor) { ::close(*descriptor); };
  const std::unique_ptr<const int, decltype(close)> closing(&file);
  struct stat found {};
  if (::fstat(file, &found) != 0) throw IoError("examine", path, errno);

  // The file is private until its group is settled. It is given away last, since only its owner may change it.
  if (found.st_gid != access.group && ::fchown(file, kSameOwner, access.group) != 0) allow_for_another_group(access);
  const bool has_acl = write_acl(file, access);
  // A file system that keeps no modes refuses, and gives every file the same.
  if (!has_acl && ::fchmod(file, access.permissions & ACCESSPERMS) != 0 && errno != EPERM && errno != ENOTSUP) {
    throw IoError("set the mode of", path, errno);
  }
  const bool has_owner = found.st_uid == access.owner || ::fchown(file, access.owner, kSameGroup) == 0;
  if (has_owner && access.permissions > ACCESSPERMS) ::fchmod(file, access.permissions);
}

}  // namespace faro::detail
