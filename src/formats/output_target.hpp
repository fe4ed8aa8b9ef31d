// Where a result goes. Both kinds belong to the driver, and leave no trace unless they are committed.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/file_system.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {

/// One file, which appears whole or not at all. Standard output, a device or a FIFO is written directly.
class FileTarget {
 public:
  FileTarget(FileSystem& files, const std::string& path);

  [[nodiscard]] bool is_standard_output() const { return path_ == FileSystem::kStandardStream; }

  /// For one thread at a time.
  void write(std::string_view bytes);
  /// A file that replaces another is synced whatever `syncs` says, so that a crash leaves one or the other.
  void commit(bool syncs = false);

 private:
  FileSystem& files_;
  std::string path_;
  bool replaces_ = false;
  std::optional<TemporaryPath> staged_;
  std::unique_ptr<File> file_;
};

/// A directory of parts. Tasks on any rank write into a staging directory inside it.
class DirectoryTarget {
 public:
  struct Options {
    bool overwrite = false;
    /// Leaves the staged parts for a later run, if this one does not commit.
    bool keeps_staging = false;
    /// Such a run's staging_path(), whose parts this one takes over. May be empty.
    std::string earlier_staging = {};
  };

  DirectoryTarget(FileSystem& files, std::string path, const Options& options);

  [[nodiscard]] static bool is_committed(FileSystem& files, const std::string& path);
  [[nodiscard]] const std::string& staging_path() const { return staging_path_; }
  [[nodiscard]] bool has_content() const { return has_content_; }

  /// Moves the `staged` files into place as parts, then writes `_SUCCESS`. Of what was there, only the parts and
  /// `_SUCCESS` are replaced, and they are put back if this fails. If it `syncs`, the parts must be synced already.
  void commit(const std::vector<std::string>& staged, std::string_view suffix, bool syncs);

 private:
  FileSystem& files_;
  std::string path_;
  std::string staging_path_;
  bool has_content_ = false;
  std::optional<TemporaryPath> created_;
  std::optional<TemporaryPath> staging_;
};

}  // namespace faro::detail
