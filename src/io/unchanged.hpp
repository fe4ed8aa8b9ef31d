// A file that changes under a job would give a mixture of its two contents, so each use of one checks it.
#pragma once

#include <memory>

#include "io/file_list.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// Throws Error if `opened` is not what was listed as `file`. Another host may have a copy of its own, so only the
/// driver's compares identities. The driver checks every file again before it commits an output.
inline void require_unchanged(const Runtime& runtime, const InputFile& file, File& opened) {
  const FileStatus status = opened.status();
  const std::vector<RankBudget>& ranks = runtime.cluster().ranks;
  const bool is_drivers_host = ranks[static_cast<std::size_t>(runtime.rank())].host == ranks[kDriverRank].host;
  if (status.size_bytes != file.stored_bytes || status.modified_ns != file.modified_ns ||
      (is_drivers_host && InputFile::identity_of(status) != file.identity)) {
    file.refuse_changed();
  }
}

/// Opening a file makes NFS refresh what it knows of it, which asking for a path's status does not.
[[nodiscard]] inline std::unique_ptr<File> open_unchanged(const Runtime& runtime, const InputFile& file) {
  std::unique_ptr<File> opened = runtime.files().open(file.path, FileSystem::Mode::kRead);
  require_unchanged(runtime, file, *opened);
  return opened;
}

}  // namespace faro::detail
