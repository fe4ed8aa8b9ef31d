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
  void commit();

 private:
  FileSystem& files_;
  std::string path_;
  std::optional<TemporaryPath> staged_;
  std::unique_ptr<File> file_;
};

/// A directory of parts. Tasks on any rank write into a staging directory inside it.
class DirectoryTarget {
 public:
  DirectoryTarget(FileSystem& files, std::string path, bool overwrite);

  [[nodiscard]] const std::string& staging_path() const { return staging_->path(); }
  [[nodiscard]] static std::string staged_part(const std::string& staging_path, int part, int attempt);

  /// Moves the given attempt of each part into place, then writes `_SUCCESS`. Of what was there, only the parts and
  /// `_SUCCESS` are replaced, and they are put back if this fails.
  void commit(const std::vector<int>& attempts, std::string_view suffix);

 private:
  FileSystem& files_;
  std::string path_;
  std::optional<TemporaryPath> created_;
  std::optional<TemporaryPath> staging_;
};

}  // namespace faro::detail
