#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "faro/format.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

struct InputFile {
  enum class Kind : std::uint8_t {
    kPlain,       ///< Any rank reads any range of it.
    kFramed,      ///< BGZF or zstd. Any rank decodes any run of its frames.
    kCompressed,  ///< Any one rank decodes it, from start to end.
    kStream,      ///< Only the driver can read it, and only once.
  };

  std::string path;
  Kind kind = Kind::kPlain;
  /// Once it is decoded, the decoded size.
  std::uint64_t size_bytes = 0;
  /// As it was listed.
  std::uint64_t stored_bytes = 0;
  std::int64_t modified_ns = 0;
  /// Once it is decoded, where it starts among the DecodedInputs.
  std::uint64_t decoded_offset = 0;

  /// For messages.
  [[nodiscard]] std::string name() const { return path == FileSystem::kStandardStream ? "standard input" : path; }

  /// Throws Error if the file's size or time is not what was listed.
  void check_unchanged(const FileStatus& status) const;
  [[noreturn]] void refuse_changed() const;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& path& kind& size_bytes& stored_bytes& modified_ns;
  }
};

/// Expands directories, at any depth, to their files in name order, without those named `_*` or `.*`. Throws Error
/// for a path that cannot be read, or not in `format`, so that a job fails before it starts.
[[nodiscard]] std::vector<InputFile> list_input_files(FileSystem& files, const std::vector<std::string>& paths,
                                                      const Format& format, bool launched);

}  // namespace faro::detail
