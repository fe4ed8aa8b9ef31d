#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file_access.hpp"

namespace faro::detail {

struct FileStatus {
  enum class Type { kMissing, kRegular, kDirectory, kStream };

  Type type = Type::kMissing;
  std::uint64_t size_bytes = 0;
  std::int64_t modified_ns = 0;
  unsigned permissions = 0;
  /// With `changed_ns`, it tells a file from another of the same size and time. It may differ between hosts.
  std::uint64_t inode = 0;
  /// When the file or its attributes last changed. No program can set it back.
  std::int64_t changed_ns = 0;
};

/// An open file, for one thread at a time, but for read_at() and status(). Failures are IoErrors that name it.
class File {
 public:
  virtual ~File() = default;
  /// Fills `into`, unless the file ends first, and returns what it read.
  [[nodiscard]] virtual std::size_t read_at(std::uint64_t offset, std::span<char> into) = 0;
  /// As read_at(), from where the last one ended.
  [[nodiscard]] virtual std::size_t read(std::span<char> into) = 0;
  virtual void write(std::span<const std::string_view> pieces) = 0;
  [[nodiscard]] virtual FileStatus status() = 0;
  /// Returns once what was written is on the disk. A directory that was opened for reading syncs its names.
  virtual void sync() = 0;
  /// Says that sync() will follow, so that the disk starts on each write while the writer works on the next.
  virtual void write_behind() {}
  /// Takes the file for this object alone, until it is closed or the process dies. False if another has it.
  [[nodiscard]] virtual bool try_lock() = 0;

  /// A file that was written must be closed this way: some file systems report a failed write only now.
  virtual void close() = 0;

  void write_all(std::string_view bytes) { write({&bytes, 1}); }
};

/// Every file operation of the engine goes through here, so that a test can make any of them fail. Thread-safe.
class FileSystem {
 public:
  enum class Mode {
    kRead,
    kCreate,         ///< The file must not exist.
    kCreatePrivate,  ///< The same, and only its owner may use it.
    kOpenOrCreate,   ///< For writing.
    kWriteInto,      ///< The file must exist. The name of a descriptor, as /dev/fd/3, gives that descriptor.
  };

  /// Opens as standard input or standard output.
  static constexpr std::string_view kStandardStream = "-";

  virtual ~FileSystem() = default;

  [[nodiscard]] virtual std::unique_ptr<File> open(const std::string& path, Mode mode) = 0;
  /// Follows symbolic links.
  [[nodiscard]] virtual FileStatus status(const std::string& path) = 0;
  /// Makes this host ask the file server about `path` again. An NFS client trusts the attributes that it has seen for
  /// up to a minute, and a name that it did not find stays missing until its directory is refreshed.
  virtual void refresh(const std::string& path) noexcept = 0;
  /// status(), for a path that another host may have made or changed a moment ago.
  [[nodiscard]] FileStatus fresh_status(const std::string& path);
  /// Whether this user owns `path`, and it is no symbolic link.
  [[nodiscard]] virtual bool is_own(const std::string& path) = 0;
  /// Gives the names in a directory, in no order.
  virtual void for_each_name(const std::string& directory, const std::function<void(std::string_view)>& visit) = 0;
  /// The same names, in byte order.
  [[nodiscard]] std::vector<std::string> list(const std::string& directory);
  virtual void make_directory(const std::string& path, unsigned permissions) = 0;
  [[nodiscard]] virtual FileAccess access(const std::string& path) = 0;
  /// For a file of this user's. Where the owner, the group or the ACL cannot be set, it allows less, and never more.
  virtual void set_access(const std::string& path, const FileAccess& access) = 0;
  /// Sets the time of the last change to now, by the file server's clock.
  virtual void touch(const std::string& path) = 0;
  /// An extended attribute. It is empty if it is not set.
  [[nodiscard]] virtual std::string attribute(const std::string& path, const char* name) = 0;
  /// False if the file system does not take it.
  [[nodiscard]] virtual bool set_attribute(const std::string& path, const char* name, std::string_view value) = 0;
  /// Why no other file can be renamed over the one at `path`, as a clause. Empty if one can.
  [[nodiscard]] virtual std::string obstacle_to_replacing(const std::string& path) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  /// Removes a file or a whole tree, as far as it can, and follows no link. Destructors call it, so it never throws.
  virtual void remove_all(const std::string& path) noexcept = 0;
  virtual void remove_if_empty(const std::string& directory) noexcept = 0;
  /// Where `path` leads through symbolic links, whether or not anything is there.
  [[nodiscard]] virtual std::string follow_links(const std::string& path) = 0;
  [[nodiscard]] virtual std::uint64_t free_bytes(const std::string& directory) = 0;
};

[[nodiscard]] FileSystem& posix_file_system();

/// Makes renames last. A directory that may be written but not read cannot be synced.
void sync_directory(FileSystem& files, const std::string& path);

/// `pattern` is as for bash with extglob.
[[nodiscard]] bool name_matches(const std::string& name, const char* pattern);

}  // namespace faro::detail
