#include <fcntl.h>
#include <fnmatch.h>
#include <linux/limits.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <utility>

#include "base/errors.hpp"
#include "base/paths.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {
namespace {

namespace fs = std::filesystem;

FileStatus status_from(const struct stat& found) {
  using Type = FileStatus::Type;
  constexpr std::int64_t kNanosecondsInSecond = 1'000'000'000;
  const Type not_regular = S_ISDIR(found.st_mode) ? Type::kDirectory : Type::kStream;
  return {S_ISREG(found.st_mode) ? Type::kRegular : not_regular,
          static_cast<std::uint64_t>(found.st_size),
          found.st_mtim.tv_sec * kNanosecondsInSecond + found.st_mtim.tv_nsec,
          found.st_mode & ALLPERMS,
          found.st_ino,
          found.st_ctim.tv_sec * kNanosecondsInSecond + found.st_ctim.tv_nsec};
}

void check(int result, std::string_view action, std::string_view path) {
  if (result < 0) throw IoError(action, path, errno);
}

/// A write past `ulimit -f` raises SIGXFSZ, which would end the process. This holds the signal back and discards it, so
/// the write fails with EFBIG whatever handlers the program has.
ssize_t write_without_signal(int descriptor, std::span<const iovec> vectors) {
  sigset_t too_large;
  sigset_t before;
  sigemptyset(&too_large);
  sigaddset(&too_large, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &too_large, &before);
  const ssize_t result = ::writev(descriptor, vectors.data(), static_cast<int>(vectors.size()));
  const int error_number = errno;
  const timespec at_once{};
  if (result < 0 && error_number == EFBIG) sigtimedwait(&too_large, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error_number;
  return result;
}

/// Tells mounts apart, even two of one file system. Empty if the kernel does not say.
std::string mount_of(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_PATH | O_CLOEXEC);
  if (descriptor < 0) return "";
  std::ifstream facts(fmt::format("/proc/self/fdinfo/{}", descriptor));
  std::string line;
  while (std::getline(facts, line) && !line.starts_with("mnt_id:")) line.clear();
  ::close(descriptor);
  return line;
}

/// From the top down, so that a name which was missing at any level is looked up again.
void refresh_directories_above(FileSystem& files, const std::string& path) {
  fs::path directory = path.starts_with('/') ? "" : ".";
  if (!directory.empty()) files.refresh(directory);
  for (const fs::path& name : fs::path(path).parent_path()) files.refresh(directory /= name);
}

int open_flags(FileSystem::Mode mode) {
  using Mode = FileSystem::Mode;
  if (mode == Mode::kRead) return O_RDONLY;
  if (mode == Mode::kWriteInto) return O_WRONLY;
  return mode == Mode::kOpenOrCreate ? O_WRONLY | O_CREAT : O_WRONLY | O_CREAT | O_EXCL;
}

class PosixFile final : public File {
 public:
  PosixFile(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  std::size_t read(std::span<char> into) override {
    return fill(into,
                [this](std::span<char> rest, std::size_t) { return ::read(descriptor_, rest.data(), rest.size()); });
  }

  std::size_t read_at(std::uint64_t offset, std::span<char> into) override {
    return fill(into, [this, offset](std::span<char> rest, std::size_t done) {
      return ::pread(descriptor_, rest.data(), rest.size(), static_cast<off_t>(offset + done));
    });
  }

  void write(std::span<const std::string_view> pieces) override {
    std::size_t written_of_first = 0;
    while (!pieces.empty()) {
      std::array<iovec, kPiecesInCall> vectors{};
      const std::size_t count = std::min(pieces.size(), vectors.size());
      for (std::size_t index = 0; index < count; ++index) {
        const std::string_view piece = pieces[index].substr(index == 0 ? written_of_first : 0);
        vectors.at(index) = {const_cast<char*>(piece.data()), piece.size()};
      }
      const std::size_t written = retry("write", POLLOUT, [&] {
        return write_without_signal(descriptor_, {vectors.data(), count});
      });
      written_of_first += written;
      if (writes_behind_ && (unsent_bytes_ += written) >= kWriteBehindBytes) start_writeback();
      for (; !pieces.empty() && written_of_first >= pieces.front().size(); pieces = pieces.subspan(1)) {
        written_of_first -= pieces.front().size();
      }
    }
  }

  FileStatus status() override {
    struct stat found {};
    check(::fstat(descriptor_, &found), "examine", name_);
    return status_from(found);
  }

  void sync() override {
    // Some file systems have nothing to sync for a directory, and say so with EINVAL.
    if (::fsync(descriptor_) != 0 && errno != EINVAL) throw IoError("write", name_, errno);
  }

  void write_behind() override { writes_behind_ = true; }

  bool try_lock() override {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) throw IoError("lock", name_, errno);
      return false;
    }
    // Whoever had it before may have removed it since it was opened.
    struct stat found {};
    return ::fstat(descriptor_, &found) == 0 && found.st_nlink != 0;
  }

  void close() override { check(::close(std::exchange(descriptor_, -1)), "write", name_); }

 private:
  static constexpr std::size_t kPiecesInCall = 64;
  static constexpr std::size_t kWriteBehindBytes = std::size_t{2} << 20;

  /// It does not wait, and leaves any error for sync() to report.
  void start_writeback() {
    ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    unsent_bytes_ = 0;
  }

  template <class ReadSome>
  std::size_t fill(std::span<char> into, ReadSome read_some) {
    std::size_t done = 0;
    while (done < into.size()) {
      const std::size_t count = retry("read", POLLIN, [&] { return read_some(into.subspan(done), done); });
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  /// A standard stream may have been left non-blocking by whoever started this process.
  template <class Call>
  std::size_t retry(std::string_view action, short event, Call call) {
    while (true) {
      if (const ssize_t result = call(); result >= 0) return static_cast<std::size_t>(result);
      if (errno != EINTR && errno != EAGAIN) throw IoError(action, name_, errno);
      pollfd ready{descriptor_, event, 0};
      ::poll(&ready, 1, -1);
    }
  }

  int descriptor_;
  bool writes_behind_ = false;
  std::size_t unsent_bytes_ = 0;
  std::string name_;
};

class PosixFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> open(const std::string& path, Mode mode) override {
    const bool reading = mode == Mode::kRead;
    if (path == kStandardStream) {
      const char* const name = reading ? "standard input" : "standard output";
      const int descriptor = ::fcntl(reading ? STDIN_FILENO : STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
      check(descriptor, "open", name);
      return std::make_unique<PosixFile>(descriptor, name);
    }
    const std::optional<NamedDescriptor> named = mode == Mode::kWriteInto ? descriptor_named_by(path) : std::nullopt;
    if (named && names_unwritable_descriptor(path)) throw IoError("write", path, EBADF);
    const auto open_once = [&] {
      // A copy shares the descriptor's offset. Another process's cannot be copied, so that file is appended to.
      if (named && named->is_own) return ::fcntl(named->number, F_DUPFD_CLOEXEC, 0);
      return ::open(path.c_str(), O_CLOEXEC | open_flags(mode) | (named ? O_APPEND : 0),
                    mode == Mode::kCreatePrivate ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    };
    int descriptor = open_once();
    if (descriptor < 0 && errno == ENOENT) {
      refresh_directories_above(*this, path);
      descriptor = open_once();
    }
    check(descriptor, reading ? "read" : "write", path);
    return std::make_unique<PosixFile>(descriptor, path);
  }

  FileStatus status(const std::string& path) override {
    struct stat found {};
    if (::stat(path.c_str(), &found) == 0) return status_from(found);
    if (errno == ENOENT) return {};
    throw IoError("examine", path, errno);
  }

  void refresh(const std::string& path) noexcept override {
    struct statx found {};
    ::statx(AT_FDCWD, path.c_str(), AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &found);
  }

  bool is_own(const std::string& path) override {
    struct stat found {};
    return ::lstat(path.c_str(), &found) == 0 && !S_ISLNK(found.st_mode) && found.st_uid == ::geteuid();
  }

  void for_each_name(const std::string& directory, const std::function<void(std::string_view)>& visit) override {
    std::error_code error;
    for (fs::directory_iterator entry(directory, error); entry != fs::directory_iterator(); entry.increment(error)) {
      visit(entry->path().filename().native());
    }
    if (error) throw IoError("list", directory, error.value());
  }

  void make_directory(const std::string& path, unsigned permissions) override {
    check(::mkdir(path.c_str(), permissions), "create the directory", path);
  }

  FileAccess access(const std::string& path) override { return read_file_access(path); }

  void set_access(const std::string& path, const FileAccess& access) override { write_file_access(path, access); }

  void touch(const std::string& path) override {
    check(::utimensat(AT_FDCWD, path.c_str(), nullptr, 0), "set the time of", path);
  }

  std::string attribute(const std::string& path, const char* name) override {
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t size = ::getxattr(path.c_str(), name, value.data(), value.size());
    if (size < 0 && errno != ENODATA && errno != ENOTSUP) throw IoError("examine", path, errno);
    value.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    return value;
  }

  bool set_attribute(const std::string& path, const char* name, std::string_view value) override {
    return ::setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
  }

  std::string obstacle_to_replacing(const std::string& path) override {
    const std::string directory = fs::path(path).replace_filename(".");
    const std::string mount = mount_of(path);
    if (!mount.empty() && mount != mount_of(directory)) return "it is mounted there on its own";
    struct stat found {};
    check(::stat(directory.c_str(), &found), "examine", directory);
    const bool is_protected = (found.st_mode & S_ISVTX) != 0 && ::geteuid() != 0 && found.st_uid != ::geteuid();
    return is_protected && !is_own(path) ? "it is another user's, in a directory with the sticky bit" : "";
  }

  void rename(const std::string& from, const std::string& to) override {
    check(::rename(from.c_str(), to.c_str()), "rename a finished file to", to);
  }

  void remove_all(const std::string& path) noexcept override {
    if (::unlink(path.c_str()) == 0 || errno == ENOENT) return;
    // After a signal, tasks may still be adding and removing files, until the directory itself is gone.
    constexpr int kMostPasses = 100;
    std::error_code error;
    for (int pass = 0; pass < kMostPasses && fs::exists(fs::symlink_status(path, error)); ++pass) {
      fs::remove_all(path, error);
    }
  }

  void remove_if_empty(const std::string& directory) noexcept override { ::rmdir(directory.c_str()); }

  std::string follow_links(const std::string& path) override {
    constexpr int kMostLinks = 40;
    fs::path target = path;
    for (int links = 0; links < kMostLinks; ++links) {
      std::error_code not_a_link;
      const fs::path next = fs::read_symlink(target, not_a_link);
      if (not_a_link) return target;
      target = target.parent_path() / next;
    }
    throw IoError("follow", path, ELOOP);
  }

  std::uint64_t free_bytes(const std::string& directory) override {
    struct statvfs space {};
    check(::statvfs(directory.c_str(), &space), "examine", directory);
    return std::uint64_t{space.f_bavail} * space.f_frsize;
  }
};

}  // namespace

std::vector<std::string> FileSystem::list(const std::string& directory) {
  std::vector<std::string> names;
  for_each_name(directory, [&](std::string_view name) { names.emplace_back(name); });
  std::sort(names.begin(), names.end());
  return names;
}

FileStatus FileSystem::fresh_status(const std::string& path) {
  refresh(path);
  const FileStatus found = status(path);
  if (found.type != FileStatus::Type::kMissing) return found;
  refresh_directories_above(*this, path);
  return status(path);
}

void sync_directory(FileSystem& files, const std::string& path) {
  try {
    files.open(path, FileSystem::Mode::kRead)->sync();
  } catch (const IoError& error) {
    if (error.error_number() != EACCES) throw;
  }
}

bool name_matches(const std::string& name, const char* pattern) {
  return fnmatch(pattern, name.c_str(), FNM_EXTMATCH) == 0;
}

FileSystem& posix_file_system() {
  static PosixFileSystem file_system;
  return file_system;
}

}  // namespace faro::detail
