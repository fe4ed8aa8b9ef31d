#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "storage/file_system.hpp"

namespace faro::detail {

/// Makes one run the only writer of an output directory. For the driver.
///
/// The lock is the run's staging directory: a run has the output if it made one and then saw no other live run's. A
/// run shows that it lives by its process, on its own host; by an `flock` on a file in its staging directory, where the
/// file system has those; and by touching that directory every second. The staging directory of a run that may only
/// have stalled is renamed before it is removed, so that run can no longer commit.
class DirectoryLock {
 public:
  static constexpr std::string_view kStagingPrefix = "_temporary-";
  /// How long a run on another host may show no sign of life before it is taken for dead.
  static constexpr std::chrono::seconds kLease{10};

  /// Makes `staging_path` inside `directory`, which ends in `/`. It must be a TemporaryPath of this process. Throws
  /// Error if another run is writing there. `earlier_staging`, unless it is empty, is known to be a dead run's.
  DirectoryLock(FileSystem& files, std::string directory, std::string staging_path, const std::string& earlier_staging);

  /// The staging directories of dead runs, other than the earlier one.
  [[nodiscard]] const std::vector<std::string>& abandoned() const { return abandoned_; }

  /// Starts to show that this run lives. Until then the staging directory is empty.
  void hold();

 private:
  [[nodiscard]] std::vector<std::string> other_staging_names() const;
  /// Waits until the run that made `name` proves dead (true) or withdraws (false). Throws Error if it lives.
  [[nodiscard]] bool is_abandoned(const std::string& name) const;
  [[nodiscard]] std::int64_t file_server_time_ns() const;

  FileSystem& files_;
  const std::string directory_;
  const std::string staging_path_;
  std::string earlier_name_;
  std::vector<std::string> abandoned_;
  std::unique_ptr<File> locked_file_;
  std::jthread heartbeat_;
};

}  // namespace faro::detail
