#include "formats/output_target.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/errors.hpp"
#include "storage/leftovers.hpp"

namespace faro::detail {
namespace {

using Mode = FileSystem::Mode;
using Type = FileStatus::Type;

constexpr std::string_view kSuccess = "_SUCCESS";
constexpr std::string_view kPartPrefix = "part-";
constexpr std::string_view kStagingPrefix = "_temporary-";
constexpr std::string_view kStagedFilePrefix = ".faro-";
constexpr std::size_t kLeastPartDigits = 5;

/// The user never named the staged file, so an error in it is reported under the name that they did give.
template <class Action>
void under_name(const std::string& path, Action action) {
  try {
    action();
  } catch (const IoError& error) {
    throw IoError("write", path, error.error_number());
  }
}

std::string directory_of(const std::string& path) { return std::filesystem::path(path).replace_filename("."); }

/// Makes renames last. A directory that may be written but not read cannot be synced.
void sync_directory(FileSystem& files, const std::string& path) {
  try {
    files.open(path, Mode::kRead)->sync();
  } catch (const IoError& error) {
    if (error.error_number() != EACCES) throw;
  }
}

/// Renames that are undone unless all succeed.
class Renames {
 public:
  explicit Renames(FileSystem& files) : files_(files) {}
  Renames(const Renames&) = delete;
  Renames& operator=(const Renames&) = delete;

  ~Renames() {
    for (; !done_.empty(); done_.pop_back()) {
      try {
        files_.rename(done_.back().second, done_.back().first);
      } catch (const Error&) {
        // The first error is the one reported. Stopping here leaves `_SUCCESS` away, as it should be.
        return;
      }
    }
  }

  void rename(std::string from, std::string to) {
    files_.rename(from, to);
    done_.emplace_back(std::move(from), std::move(to));
  }

  void keep() { done_.clear(); }

 private:
  FileSystem& files_;
  std::vector<std::pair<std::string, std::string>> done_;
};

}  // namespace

FileTarget::FileTarget(FileSystem& files, const std::string& path) : files_(files), path_(path) {
  // Its link may lead to a file that the shell has opened, which must not be replaced.
  if (path == "/dev/stdout") path_ = std::string(FileSystem::kStandardStream);
  const FileStatus old = path_ == FileSystem::kStandardStream ? FileStatus{Type::kStream} : files.status(path_);
  // A rename would replace even a file that may not be written, so that is tried too.
  if (old.type != Type::kMissing) file_ = files.open(path_, Mode::kWriteInto);
  if (old.type == Type::kStream) return;

  under_name(path, [&] {
    path_ = files.follow_links(path_);
    replaces_ = old.type == Type::kRegular;
    remove_leftovers(files, directory_of(path_), kStagedFilePrefix);
    staged_.emplace(files, std::filesystem::path(path_).replace_filename(owned_name(kStagedFilePrefix)));
    file_ = files.open(staged_->path(), Mode::kCreate);
    if (replaces_) files.set_permissions(staged_->path(), old.permissions);
  });
}

void FileTarget::write(std::string_view bytes) {
  if (!staged_) return file_->write_all(bytes);
  under_name(path_, [&] { file_->write_all(bytes); });
}

void FileTarget::commit(bool syncs) {
  if (!staged_) return file_->close();
  under_name(path_, [&] {
    if (syncs || replaces_) file_->sync();
    file_->close();
    files_.rename(staged_->path(), path_);
    if (syncs) sync_directory(files_, directory_of(path_));
  });
}

DirectoryTarget::DirectoryTarget(FileSystem& files, std::string path, const Options& options)
    : files_(files), path_(std::move(path)) {
  if (!path_.ends_with('/')) path_ += '/';
  if (files.status(path_).type == Type::kMissing) {
    files.make_directory(path_, ACCESSPERMS);
    created_.emplace(files, path_, TemporaryPath::Removal::kIfEmpty);
  }
  // What a killed run staged is not content.
  const auto is_staging = [](const std::string& name) { return name.starts_with(kStagingPrefix); };
  has_content_ = !std::ranges::all_of(files.list(path_), is_staging);
  if (has_content_ && !options.overwrite) {
    fail("the output directory {} is not empty: give --overwrite to replace its parts, or name another", path_);
  }
  staging_path_ = path_ + owned_name(kStagingPrefix);
  if (!options.keeps_staging) staging_.emplace(files, staging_path_);
  under_name(path_, [&] {
    if (!options.earlier_staging.empty() && files.is_own(options.earlier_staging)) {
      files.rename(options.earlier_staging, staging_path_);
    } else {
      files.make_directory(staging_path_, ACCESSPERMS);
    }
  });
  remove_leftovers(files, path_, kStagingPrefix);
}

bool DirectoryTarget::is_committed(FileSystem& files, const std::string& path) {
  return files.status(fmt::format("{}/{}", path, kSuccess)).type == Type::kRegular;
}

void DirectoryTarget::commit(const std::vector<std::string>& staged, std::string_view suffix, bool syncs) {
  const std::string staged_success = fmt::format("{}/{}", staging_path(), kSuccess);
  files_.open(staged_success, Mode::kOpenOrCreate)->close();
  const std::size_t digits = std::max(kLeastPartDigits, std::to_string(staged.size() - 1).size());

  TemporaryPath::without_interruption([&] {
    Renames renames(files_);
    // In byte order `_SUCCESS` comes first, so it never stands beside a mixture of parts.
    for (const std::string& name : files_.list(path_)) {
      if (name == kSuccess || name.starts_with(kPartPrefix))
        renames.rename(path_ + name, fmt::format("{}/old-{}", staging_path(), name));
    }
    for (int part = 0; const std::string& name : staged) {
      renames.rename(staging_path() + '/' + name,
                     fmt::format("{}{}{:0{}}{}", path_, kPartPrefix, part, digits, suffix));
      ++part;
    }
    if (syncs) sync_directory(files_, path_);
    renames.rename(staged_success, path_ + std::string(kSuccess));
    if (syncs) sync_directory(files_, path_);
    renames.keep();
  });
  files_.remove_all(staging_path_);
}

}  // namespace faro::detail
