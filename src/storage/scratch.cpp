#include "storage/scratch.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/host.hpp"
#include "storage/leftovers.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kDirectoryPrefix = "faro-";
constexpr std::string_view kKeptPrefix = "faro-kept-";

}  // namespace

bool is_scratch_name(std::string_view name) {
  const bool is_kept = name.starts_with(kKeptPrefix) && name.size() == kKeptPrefix.size() + kUniqueNameLength &&
                       name.find_first_not_of("0123456789abcdef", kKeptPrefix.size()) == std::string_view::npos;
  return is_kept || is_owned_name(name, kDirectoryPrefix);
}

Scratch::Scratch(FileSystem& files, std::vector<std::string> parents, bool keep, std::string shared_directory)
    : files_(files), shared_directory_(std::move(shared_directory)) {
  if (parents.empty()) parents.push_back(environment("SLURM_TMPDIR").value_or(environment("TMPDIR").value_or("/tmp")));
  for (const std::string& parent : parents) {
    remove_leftovers(files, parent, kDirectoryPrefix);
    // What is kept has no owner, so no later run takes it for a leftover.
    const std::string directory =
        parent + '/' + (keep ? std::string(kKeptPrefix) + unique_name() : owned_name(kDirectoryPrefix));
    if (!keep) temporaries_.emplace_back(files, directory);
    try {
      files.make_directory(directory, S_IRWXU);
      directories_.push_back(directory);
    } catch (const IoError& error) {
      const bool is_bad_disk = error.is_lack_of_room() || error.error_number() == EIO;
      if (is_bad_disk && (!directories_.empty() || &parent != &parents.back())) continue;
      fail(kIo, "cannot write to the scratch directory {}: {}; name another with --scratch", parent,
           std::generic_category().message(error.error_number()));
    }
  }
  for (const std::string& directory : directories_) usable_.push_back(&directory);
}

bool Scratch::drop_directory_of(const IoError& error) {
  if (error.error_number() == EMFILE || error.error_number() == ENFILE || error.error_number() == ENOMEM) return false;
  const auto blamed = std::ranges::find_if(
      directories_, [&](const std::string& directory) { return error.path().starts_with(directory); });
  if (blamed == directories_.end()) return false;
  if (error.error_number() == ENOENT && remake(*blamed)) return false;
  const std::lock_guard lock(mutex_);
  if (usable_.size() == 1 && usable_.front() == &*blamed) return false;
  std::erase(usable_, &*blamed);
  return true;
}

bool Scratch::remake(const std::string& directory) const {
  try {
    // It may be a signal that has removed it.
    TemporaryPath::without_interruption([&] { files_.make_directory(directory, S_IRWXU); });
    return true;
  } catch (const IoError&) {
    return false;
  }
}

const std::string& Scratch::next_directory() {
  const std::lock_guard lock(mutex_);
  return *usable_[turn_++ % usable_.size()];
}

ScratchFile::ScratchFile(Scratch& scratch, Purpose purpose)
    : ScratchFile(scratch, purpose == Purpose::kMapOutput && !scratch.shared_directory_.empty()
                               ? scratch.shared_directory_
                               : scratch.next_directory()) {}

ScratchFile::~ScratchFile() {
  if (scratch_ != nullptr) scratch_->files().remove_all(path());
}

std::string ScratchFile::path() const { return fmt::format("{}/temp_{}_{}", *directory_, scratch_->tag_, number_); }

std::unique_ptr<File> ScratchFile::open(FileSystem::Mode mode) const {
  // Scratch directories are private, but others may be able to read a checkpoint's.
  const bool is_exposed = mode == FileSystem::Mode::kCreate && directory_ == &scratch_->shared_directory_;
  return scratch_->files().open(path(), is_exposed ? FileSystem::Mode::kCreatePrivate : mode);
}

void ScratchFile::rename_to(const std::string& new_path) {
  scratch_->files().rename(path(), new_path);
  scratch_ = nullptr;
}

}  // namespace faro::detail
