#include "io/output_target.hpp"

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/errors.hpp"
#include "base/paths.hpp"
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

FileTarget::FileTarget(FileSystem& files, const std::string& path, bool syncs)
    : files_(files), path_(path), syncs_(syncs) {
  // The name of a descriptor may lead to a file that the shell has opened, which must not be replaced.
  const std::optional<NamedDescriptor> descriptor = descriptor_named_by(path);
  if (descriptor && descriptor->is_own && descriptor->number == STDOUT_FILENO) path_ = FileSystem::kStandardStream;
  const Type type = descriptor ? Type::kStream : files.fresh_status(path).type;
  // A rename would replace even a file that may not be written, so that is tried too.
  if (type != Type::kMissing) file_ = files.open(path_, Mode::kWriteInto);
  if (type == Type::kStream) return;

  under_name(path, [&] {
    path_ = files.follow_links(path_);
    if (type == Type::kRegular) {
      if (const std::string obstacle = files.obstacle_to_replacing(path_); !obstacle.empty()) {
        fail(kBadUsage, "cannot replace {}, since {}: name another file, or redirect standard output to this one", path,
             obstacle);
      }
      old_access_ = files.access(path_);
    }
    remove_leftovers(files, directory_of(path_), kStagedFilePrefix);
    staged_.emplace(files, std::filesystem::path(path_).replace_filename(owned_name(kStagedFilePrefix)));
    file_ = files.open(staged_->path(), old_access_ ? Mode::kCreatePrivate : Mode::kCreate);
    if (syncs_ || old_access_) file_->write_behind();
  });
}

void FileTarget::write(std::string_view bytes) {
  if (!staged_) return file_->write_all(bytes);
  under_name(path_, [&] { file_->write_all(bytes); });
}

void FileTarget::commit(const BeforeCommit& before) {
  if (!staged_) return file_->close();
  under_name(path_, [&] {
    // The old file's access may have changed during the job.
    if (files_.fresh_status(path_).type == Type::kRegular) old_access_ = files_.access(path_);
    if (old_access_) files_.set_access(staged_->path(), *old_access_);
    if (syncs_ || old_access_) file_->sync();
    file_->close();
  });
  if (before) before({staged_->path()});
  under_name(path_, [&] {
    files_.rename(staged_->path(), path_);
    if (syncs_) sync_directory(files_, directory_of(path_));
  });
}

}  // namespace faro::detail
