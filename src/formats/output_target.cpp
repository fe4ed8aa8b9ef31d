#include "formats/output_target.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

using Mode = FileSystem::Mode;
using Type = FileStatus::Type;

constexpr std::string_view kSuccess = "_SUCCESS";
constexpr std::string_view kPartPrefix = "part-";
constexpr std::string_view kStagingPrefix = "_temporary-";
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
    staged_.emplace(files, std::filesystem::path(path_).replace_filename(fmt::format(".faro-{}", unique_name())));
    file_ = files.open(staged_->path(), Mode::kCreate);
    if (old.type == Type::kRegular) files.set_permissions(staged_->path(), old.permissions);
  });
}

void FileTarget::write(std::string_view bytes) {
  if (!staged_) return file_->write_all(bytes);
  under_name(path_, [&] { file_->write_all(bytes); });
}

void FileTarget::commit() {
  if (!staged_) return file_->close();
  under_name(path_, [this] {
    file_->close();
    files_.rename(staged_->path(), path_);
  });
}

DirectoryTarget::DirectoryTarget(FileSystem& files, std::string path, bool overwrite)
    : files_(files), path_(std::move(path)) {
  if (!path_.ends_with('/')) path_ += '/';
  if (files.status(path_).type == Type::kMissing) {
    files.make_directory(path_, ACCESSPERMS);
    created_.emplace(files, path_, TemporaryPath::Removal::kIfEmpty);
  }
  // What a killed run staged is not content.
  const auto is_staging = [](const std::string& name) { return name.starts_with(kStagingPrefix); };
  if (!overwrite && !std::ranges::all_of(files.list(path_), is_staging)) {
    fail("the output directory {} is not empty: give --overwrite to replace its parts, or name another", path_);
  }
  staging_.emplace(files, fmt::format("{}{}{}", path_, kStagingPrefix, unique_name()));
  under_name(path_, [&] { files.make_directory(staging_path(), ACCESSPERMS); });
}

std::string DirectoryTarget::staged_part(const std::string& staging_path, int part, int attempt) {
  return fmt::format("{}/{}{}-attempt-{}", staging_path, kPartPrefix, part, attempt);
}

void DirectoryTarget::commit(const std::vector<int>& attempts, std::string_view suffix) {
  const std::string staged_success = fmt::format("{}/{}", staging_path(), kSuccess);
  files_.open(staged_success, Mode::kCreate)->close();
  const std::size_t digits = std::max(kLeastPartDigits, std::to_string(attempts.size() - 1).size());

  TemporaryPath::without_interruption([&] {
    Renames renames(files_);
    // In byte order `_SUCCESS` comes first, so it never stands beside a mixture of parts.
    for (const std::string& name : files_.list(path_)) {
      if (name == kSuccess || name.starts_with(kPartPrefix))
        renames.rename(path_ + name, fmt::format("{}/old-{}", staging_path(), name));
    }
    for (int part = 0; const int attempt : attempts) {
      renames.rename(staged_part(staging_path(), part, attempt),
                     fmt::format("{}{}{:0{}}{}", path_, kPartPrefix, part, digits, suffix));
      ++part;
    }
    renames.rename(staged_success, path_ + std::string(kSuccess));
    renames.keep();
  });
}

}  // namespace faro::detail
