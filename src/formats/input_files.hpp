#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/file_system.hpp"

namespace faro::detail {

struct InputFile {
  enum class Kind : std::uint8_t {
    kPlain,       ///< Any rank reads any range of it.
    kCompressed,  ///< Any one rank decodes it, from start to end.
    kStream,      ///< Only the driver can read it, and only once.
  };

  std::string path;
  Kind kind = Kind::kPlain;
  /// Once it is spooled: the rank and the map output that have its decoded bytes.
  int spool_rank = -1;
  int spool_map = -1;
  /// Once it is spooled, the decoded size.
  std::uint64_t size_bytes = 0;
  std::int64_t modified_ns = 0;

  /// For messages.
  [[nodiscard]] std::string name() const { return path == FileSystem::kStandardStream ? "standard input" : path; }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& path& kind& spool_rank& spool_map& size_bytes& modified_ns;
  }
};

/// Expands directories, at any depth, to their files in name order, without those named `_*` or `.*`. Throws Error
/// for a path that cannot be read, so that a job fails before it starts.
[[nodiscard]] std::vector<InputFile> list_input_files(FileSystem& files, const std::vector<std::string>& paths,
                                                      bool launched);

}  // namespace faro::detail
