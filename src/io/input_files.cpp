#include "io/input_files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "base/errors.hpp"
#include "formats/compression/compressed_frames.hpp"
#include "formats/text/text_rules.hpp"
#include "io/directory_target.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {
namespace {

InputFile examine_regular_file(FileSystem& files, const std::string& path, const FileStatus& status,
                               const Format& format) {
  std::array<char, kMagicBytes> bytes{};
  const std::string_view magic(bytes.data(), files.open(path, FileSystem::Mode::kRead)->read(bytes));
  InputFile file{.path = path,
                 .size_bytes = status.size_bytes,
                 .stored_bytes = status.size_bytes,
                 .modified_ns = status.modified_ns};
  if (magic.size() > status.size_bytes) {
    // The files of /proc say that they are empty.
    file.kind = InputFile::Kind::kStream;
  } else if (is_bgzf(magic) || is_zstd(magic)) {
    file.kind = InputFile::Kind::kFramed;
  } else if (is_gzip(magic)) {
    file.kind = InputFile::Kind::kCompressed;
  } else {
    require_text(format, magic, path);
  }
  return file;
}

void add_path(FileSystem& files, const std::string& path, const Format& format, std::vector<InputFile>& inputs,
              bool is_in_directory = false) {
  const FileStatus status = files.status(path);
  switch (status.type) {
    case FileStatus::Type::kMissing:
      throw IoError("read", path, ENOENT);
    case FileStatus::Type::kRegular:
      inputs.push_back(examine_regular_file(files, path, status, format));
      break;
    case FileStatus::Type::kStream:
      // One that nobody asked for may have no writer, and the job would wait for ever.
      if (is_in_directory)
        fail(kBadUsage, "{} is a FIFO or a device, which is read only if it is named as an input", path);
      inputs.push_back({.path = path, .kind = InputFile::Kind::kStream});
      break;
    case FileStatus::Type::kDirectory: {
      const std::vector<std::string> names = files.list(path);
      const bool has_visible_entries = !std::ranges::all_of(names, is_hidden_name);
      for (const std::string& name : names) {
        if (name.starts_with('_')) DirectoryTarget::require_finished(files, path, name, has_visible_entries);
        if (is_hidden_name(name)) continue;
        add_path(files, fmt::format("{}{}{}", path, path.ends_with('/') ? "" : "/", name), format, inputs, true);
      }
      break;
    }
  }
}

}  // namespace

void InputFile::check_unchanged(const FileStatus& status) const {
  if (status.size_bytes != stored_bytes || status.modified_ns != modified_ns) refuse_changed();
}

void InputFile::refuse_changed() const {
  fail(kBadData, "{} has changed since the job began, or is not the same file on every host", path);
}

std::vector<InputFile> list_input_files(FileSystem& files, const std::vector<std::string>& paths, const Format& format,
                                        bool launched) {
  std::vector<InputFile> inputs;
  bool has_standard_input = false;
  for (const std::string& path : paths) {
    if (path != FileSystem::kStandardStream && path != "/dev/stdin") {
      add_path(files, path, format, inputs);
    } else if (launched) {
      fail(kBadUsage,
           "standard input is not read under mpirun or srun, which may lose part of it: name a file or a FIFO, or run "
           "without the launcher");
    } else if (!std::exchange(has_standard_input, true)) {
      inputs.push_back({.path = std::string(FileSystem::kStandardStream), .kind = InputFile::Kind::kStream});
    }
  }
  return inputs;
}

}  // namespace faro::detail
