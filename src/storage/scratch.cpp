#include "storage/scratch.hpp"

#include <sys/stat.h>

#include <system_error>

#include "base/errors.hpp"
#include "base/host.hpp"

namespace faro::detail {

Scratch::Scratch(FileSystem& files, std::vector<std::string> parents, bool keep) : files_(files) {
  if (parents.empty()) parents.push_back(environment("SLURM_TMPDIR").value_or(environment("TMPDIR").value_or("/tmp")));
  for (const std::string& parent : parents) {
    const std::string& directory = directories_.emplace_back(parent + "/faro-" + unique_name());
    if (!keep) temporaries_.emplace_back(files, directory);
    try {
      files.make_directory(directory, S_IRWXU);
    } catch (const IoError& error) {
      fail("cannot write to the scratch directory {}: {}; name another with --scratch", parent,
           std::generic_category().message(error.error_number()));
    }
  }
}

std::string Scratch::path(std::uint64_t number, std::string_view name) const {
  return fmt::format("{}/{}", directories_[number % directories_.size()], name);
}

ScratchFile::~ScratchFile() {
  if (scratch_ != nullptr) scratch_->files().remove_all(path());
}

ScratchFile ScratchFile::beside(const ScratchFile& other) {
  const std::size_t directories = other.scratch_->directories().size();
  ScratchFile file(*other.scratch_);
  while (file.number_ % directories != other.number_ % directories) file.number_ = other.scratch_->next_file_++;
  return file;
}

std::string ScratchFile::path() const { return scratch_->path(number_, fmt::format("temp_{}", number_)); }

void ScratchFile::rename_to(const std::string& new_path) {
  scratch_->files().rename(path(), new_path);
  scratch_ = nullptr;
}

}  // namespace faro::detail
