// Where a result goes. It belongs to the driver, and leaves no trace unless it is committed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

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

/// The user never named a staged file, so an IoError in `action` is reported under the name that they did give.
void under_name(const std::string& path, const std::function<void()>& action);

/// Makes renames last. A directory that may be written but not read cannot be synced.
void sync_directory(FileSystem& files, const std::string& path);

}  // namespace faro::detail
