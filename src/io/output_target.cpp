#include "io/output_target.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "base/errors.hpp"
#include "storage/leftovers.hpp"

namespace faro::detail {
namespace {

using Mode = FileSystem::Mode;
using Type = FileStatus::Type;

constexpr std::string_view kStagedFilePrefix = ".faro-";

std::string directory_of(const std::string& path) { return std::filesystem::path(path).replace_filename("."); }

}  // namespace

void under_name(const std::string& path, const std::function<void()>& action) {
  try {
    action();
  } catch (const IoError& error) {
    throw IoError("write", path, error.error_number());
  }
}

void sync_directory(FileSystem& files, const std::string& path) {
  try {
    files.open(path, Mode::kRead)->sync();
  } catch (const IoError& error) {
    if (error.error_number() != EACCES) throw;
  }
}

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

}  // namespace faro::detail
