#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/file_system.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {

/// One rank's private directory inside each scratch directory. Thread-safe.
class Scratch {
 public:
  /// With no `parents`, uses $SLURM_TMPDIR, $TMPDIR or /tmp. Throws Error if one cannot be written.
  Scratch(FileSystem& files, std::vector<std::string> parents, bool keep);

  [[nodiscard]] FileSystem& files() const { return files_; }
  [[nodiscard]] bool keeps_files() const { return temporaries_.empty(); }
  [[nodiscard]] const std::vector<std::string>& directories() const { return directories_; }

  /// Files are spread over the directories by `number`.
  [[nodiscard]] std::string path(std::uint64_t number, std::string_view name) const;

 private:
  friend class ScratchFile;

  FileSystem& files_;
  std::vector<std::string> directories_;
  std::list<TemporaryPath> temporaries_;
  std::atomic<std::uint64_t> next_file_ = 0;
};

/// Names a new file in scratch, and removes it unless it has been renamed.
class ScratchFile {
 public:
  explicit ScratchFile(Scratch& scratch) : scratch_(&scratch), number_(scratch.next_file_++) {}
  ScratchFile(ScratchFile&& other) noexcept
      : scratch_(std::exchange(other.scratch_, nullptr)), number_(other.number_) {}
  ScratchFile& operator=(ScratchFile other) noexcept {
    std::swap(scratch_, other.scratch_);
    std::swap(number_, other.number_);
    return *this;
  }
  ~ScratchFile();

  /// A new name in the directory of `other`, so that both can be renamed there.
  [[nodiscard]] static ScratchFile beside(const ScratchFile& other);

  /// With Scratch::path(), gives other names in this file's directory.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::unique_ptr<File> open(FileSystem::Mode mode) const { return scratch_->files().open(path(), mode); }
  void rename_to(const std::string& new_path);

 private:
  Scratch* scratch_;
  std::uint64_t number_;
};

}  // namespace faro::detail
