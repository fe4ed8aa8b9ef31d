#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "storage/file_system.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {

/// Whether `name` is that of any run's scratch directory, even one that was kept.
[[nodiscard]] bool is_scratch_name(std::string_view name);

/// Whether an entry of an input directory is left out: scratch, and names that start with `_` or `.`.
[[nodiscard]] inline bool is_hidden_name(std::string_view name) {
  return name.starts_with('_') || name.starts_with('.') || is_scratch_name(name);
}

/// One rank's private directory inside each scratch directory. Thread-safe.
class Scratch {
 public:
  /// With no `parents`, uses $SLURM_TMPDIR, $TMPDIR or /tmp. Throws Error if one cannot be written. Map outputs go to
  /// `shared_directory` instead, unless it is empty.
  Scratch(FileSystem& files, std::vector<std::string> parents, bool keep, std::string shared_directory = {});

  [[nodiscard]] FileSystem& files() const { return files_; }
  [[nodiscard]] bool keeps_files() const { return temporaries_.empty(); }
  [[nodiscard]] const std::vector<std::string>& directories() const { return directories_; }
  /// A checkpoint's, which every rank sees.
  [[nodiscard]] const std::string& shared_directory() const { return shared_directory_; }

  /// If `error` shows that a directory is full or failing, and another is left, no new file goes there. Returns
  /// whether that is so.
  bool drop_directory_of(const IoError& error);

 private:
  friend class ScratchFile;

  /// For one that a cleaner has removed.
  [[nodiscard]] bool remake(const std::string& directory) const;
  [[nodiscard]] const std::string& next_directory();

  FileSystem& files_;
  const std::string shared_directory_;
  /// Keeps the names of this rank's unfinished files apart from those of other ranks and runs.
  const std::string tag_ = unique_name();
  std::vector<std::string> directories_;
  std::list<TemporaryPath> temporaries_;
  std::atomic<std::uint64_t> next_file_ = 0;

  std::mutex mutex_;
  std::vector<const std::string*> usable_;
  std::size_t turn_ = 0;
};

/// Names a new file in scratch, and removes it unless it has been renamed.
class ScratchFile {
 public:
  enum class Purpose { kSpill, kMapOutput };

  /// What its name looks like, for name_matches().
  static constexpr const char* kPattern = "temp_+([0-9a-f])_+([0-9])";

  explicit ScratchFile(Scratch& scratch, Purpose purpose = Purpose::kSpill);
  ScratchFile(ScratchFile&& other) noexcept
      : scratch_(std::exchange(other.scratch_, nullptr)), directory_(other.directory_), number_(other.number_) {}
  ScratchFile& operator=(ScratchFile other) noexcept {
    std::swap(scratch_, other.scratch_);
    std::swap(directory_, other.directory_);
    std::swap(number_, other.number_);
    return *this;
  }
  ~ScratchFile();

  /// A new name in the directory of `other`, so that both can be renamed there.
  [[nodiscard]] static ScratchFile beside(const ScratchFile& other) { return {*other.scratch_, other.directory()}; }

  /// It lasts as long as the Scratch.
  [[nodiscard]] const std::string& directory() const { return *directory_; }
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::unique_ptr<File> open(FileSystem::Mode mode) const;
  void rename_to(const std::string& new_path);

 private:
  ScratchFile(Scratch& scratch, const std::string& directory)
      : scratch_(&scratch), directory_(&directory), number_(scratch.next_file_++) {}

  Scratch* scratch_;
  const std::string* directory_;
  std::uint64_t number_;
};

}  // namespace faro::detail
