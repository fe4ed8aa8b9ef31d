// Where a result goes. It belongs to the driver, and leaves no trace unless it is committed.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/file_system.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {

/// Is called just before a commit, with the paths of the finished files that it will move into place, in order.
using BeforeCommit = std::function<void(const std::vector<std::string>& staged)>;

/// One file, which appears whole or not at all, with the access of the file that it replaces. An open descriptor, a
/// device or a FIFO is written directly.
class FileTarget {
 public:
  /// A file that replaces another is synced whatever `syncs` says, so that a crash leaves one or the other.
  FileTarget(FileSystem& files, const std::string& path, bool syncs = false);

  /// By any of its names.
  [[nodiscard]] bool is_standard_output() const { return path_ == FileSystem::kStandardStream; }

  /// For one thread at a time.
  void write(std::string_view bytes);
  void commit(const BeforeCommit& before = nullptr);

 private:
  FileSystem& files_;
  std::string path_;
  bool syncs_;
  std::optional<FileAccess> old_access_;
  std::optional<TemporaryPath> staged_;
  std::unique_ptr<File> file_;
};

/// The user never named a staged file, so an IoError in `action` is reported under the name that they did give.
void under_name(const std::string& path, const std::function<void()>& action);

}  // namespace faro::detail
