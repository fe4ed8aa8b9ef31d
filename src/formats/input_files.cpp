#include "formats/input_files.hpp"

#include <array>
#include <cerrno>
#include <utility>

#include "base/errors.hpp"
#include "formats/decoder.hpp"

namespace faro::detail {
namespace {

InputFile examine_regular_file(FileSystem& files, const std::string& path, const FileStatus& status) {
  std::array<char, kMagicBytes> magic{};
  const std::size_t size = files.open(path, FileSystem::Mode::kRead)->read(magic);
  InputFile file{.path = path, .size_bytes = status.size_bytes, .modified_ns = status.modified_ns};
  if (is_compressed({magic.data(), size})) file.kind = InputFile::Kind::kCompressed;
  // The files of /proc say that they are empty.
  if (size > status.size_bytes) file.kind = InputFile::Kind::kStream;
  return file;
}

void add_path(FileSystem& files, const std::string& path, std::vector<InputFile>& inputs) {
  const FileStatus status = files.status(path);
  switch (status.type) {
    case FileStatus::Type::kMissing:
      throw IoError("read", path, ENOENT);
    case FileStatus::Type::kRegular:
      inputs.push_back(examine_regular_file(files, path, status));
      break;
    case FileStatus::Type::kStream:
      inputs.push_back({.path = path, .kind = InputFile::Kind::kStream});
      break;
    case FileStatus::Type::kDirectory:
      for (const std::string& name : files.list(path)) {
        if (name.starts_with('_') || name.starts_with('.')) continue;
        add_path(files, fmt::format("{}{}{}", path, path.ends_with('/') ? "" : "/", name), inputs);
      }
      break;
  }
}

}  // namespace

std::vector<InputFile> list_input_files(FileSystem& files, const std::vector<std::string>& paths, bool launched) {
  std::vector<InputFile> inputs;
  bool has_standard_input = false;
  for (const std::string& path : paths) {
    if (path != FileSystem::kStandardStream && path != "/dev/stdin") {
      add_path(files, path, inputs);
    } else if (launched) {
      fail(
          "standard input is not read under mpirun or srun, which may lose part of it: name a file or a FIFO, or run "
          "without the launcher");
    } else if (!std::exchange(has_standard_input, true)) {
      inputs.push_back({.path = std::string(FileSystem::kStandardStream), .kind = InputFile::Kind::kStream});
    }
  }
  return inputs;
}

}  // namespace faro::detail
