#include "io/input_files.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <utility>

#include "base/errors.hpp"
#include "formats/compression/file_type.hpp"
#include "formats/text/text_decoder.hpp"
#include "formats/text/text_rules.hpp"
#include "io/directory_target.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {
namespace {

std::string entry_path(const std::string& directory, std::string_view name) {
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", name);
}

/// The names in one directory, packed into pages. No task runs while inputs are listed, so they are charged as a
/// task's.
class DirectoryNames {
 public:
  explicit DirectoryNames(TaskMemory& memory) : memory_(memory) {}

  void add(std::string_view name) {
    if (pages_.empty() || name.size() >= pages_.back().size() - used_bytes_) {
      pages_.push_back(allocate(pages_.empty() ? 16 * kKiB : 256 * kKiB));
      std::ranges::fill(pages_.back().as<char>(), '\0');
      used_bytes_ = 0;
    }
    used_bytes_ += name.copy(pages_.back().data() + used_bytes_, name.size()) + 1;
    ++count_;
  }

  /// In byte order. They last as long as this object.
  std::span<const char*> sorted() {
    if (count_ == 0) return {};
    order_ = allocate(count_ * sizeof(const char*));
    const std::span<const char*> names = order_.as<const char*>();
    auto next = names.begin();
    for (const Buffer& page : pages_) {
      for (const char* name = page.data(); name != page.data() + page.size() && *name != '\0';
           name += std::strlen(name) + 1)
        *next++ = name;
    }
    std::ranges::sort(names, [](const char* left, const char* right) { return std::strcmp(left, right) < 0; });
    return names;
  }

 private:
  Buffer allocate(std::size_t bytes) {
    try {
      return memory_.allocate(bytes);
    } catch (const Error& error) {
      fail(kOutOfMemory, "an input directory has over {} files, whose names do not fit in memory: {}", count_ - 1,
           error.what());
    }
  }

  TaskMemory& memory_;
  std::vector<Buffer> pages_;
  std::size_t used_bytes_ = 0;
  std::size_t count_ = 0;
  Buffer order_;
};

/// Visits the paths in a directory that are not hidden, in name order. Throws Error if it is an unfinished output.
void for_each_entry(FileSystem& files, TaskMemory& memory, const std::string& directory,
                    const std::function<void(const std::string&)>& visit) {
  DirectoryNames names(memory);
  std::vector<std::string> markers;
  files.for_each_name(directory, [&](std::string_view name) {
    if (!is_hidden_name(name)) names.add(name);
    if (name.starts_with("_temporary")) markers.emplace_back(name);
  });
  const std::span<const char*> sorted = names.sorted();
  for (const std::string& marker : markers)
    DirectoryTarget::require_finished(files, directory, marker, !sorted.empty());
  for (const char* name : sorted) visit(entry_path(directory, name));
}

class InputLister {
 public:
  InputLister(Runtime& runtime, const Format& format, FileList& list)
      : runtime_(runtime), files_(runtime.files()), format_(format), list_(list), memory_(runtime.pool()) {}

  void add_named(const std::string& path) {
    watch(path);
    if (!is_standard_input(path)) return add_path(path, false);
    if (!std::exchange(has_standard_input_, true))
      add({std::string(FileSystem::kStandardStream), InputFile::Kind::kStream});
  }

  void add_listed(const std::string& list_path) {
    watch(list_path);
    const std::unique_ptr<File> list =
        files_.open(is_standard_input(list_path) ? "-" : list_path, FileSystem::Mode::kRead);
    const Buffer buffer = memory_.allocate(64 * kKiB);
    std::string name;
    std::size_t count = 0;
    const auto add_name = [&] {
      if (name.empty()) fail(kBadData, "{}: file name {} is empty", list_path, count + 1);
      if (name == "-") fail(kBadData, "{}: the file name '-' is not allowed in a list", list_path);
      add_named(std::exchange(name, {}));
      ++count;
    };
    for (std::size_t size = buffer.size(); size == buffer.size();) {
      size = list->read(buffer.as<char>());
      for (const char byte : std::string_view(buffer.data(), size)) {
        byte == '\0' ? add_name() : name.push_back(byte);
        if (name.size() < PATH_MAX) continue;
        fail(
            kBadData,
            "{}: file name {}, {}, is longer than any path. Each name must end with a NUL, as find -print0 writes them",
            list_path, count + 1, excerpt(name));
      }
    }
    if (!name.empty()) add_name();
    if (count == 0) fail(kBadData, "{} names no file", list_path);
  }

 private:
  /// Throws Error if it is, and may not be read.
  [[nodiscard]] bool is_standard_input(const std::string& path) const {
    if (path != FileSystem::kStandardStream && path != "/dev/stdin") return false;
    if (!runtime_.is_launched()) return true;
    fail(kBadUsage,
         "standard input is not read under mpirun or srun, which may lose part of it: name a file or a FIFO, or run "
         "without the launcher");
  }

  void watch(const std::string& path) const {
    if (runtime_.checkpoint() == nullptr) return;
    runtime_.checkpoint()->watch_input(path == FileSystem::kStandardStream ? "/dev/stdin" : path);
  }

  void add(const InputFile& file) {
    runtime_.config().require_no_run_file(file.path, "input");
    if (runtime_.checkpoint() != nullptr) runtime_.checkpoint()->require_not_own(file.path);
    list_.add(file);
  }

  void add_path(const std::string& path, bool is_in_directory) {
    switch (files_.status(path).type) {
      case FileStatus::Type::kMissing:
        throw IoError("read", path, ENOENT);
      case FileStatus::Type::kRegular:
        return add(examine(path));
      case FileStatus::Type::kStream:
        // One that nobody asked for may have no writer, and the job would wait for ever.
        if (is_in_directory)
          fail(kBadUsage, "{} is a FIFO or a device, which is read only if it is named as an input", path);
        return add({path, InputFile::Kind::kStream});
      case FileStatus::Type::kDirectory:
        return for_each_entry(files_, memory_, path, [&](const std::string& entry) { add_path(entry, true); });
    }
  }

  InputFile examine(const std::string& path) {
    const std::unique_ptr<File> file = files_.open(path, FileSystem::Mode::kRead);
    // NFS may answer for a path from its cache, and asks the server when a file is opened.
    const FileStatus status = file->status();
    const std::string_view start = read_start(*file);
    const bool is_true_size = start.size() <= status.size_bytes;
    // The files of /proc say that they are empty.
    return {path, is_true_size ? kind_of(path, start) : InputFile::Kind::kStream, status.size_bytes, status.modified_ns,
            InputFile::identity_of(status)};
  }

  /// A page, unless that leaves open how the lines end.
  std::string_view read_start(File& file) {
    const std::span<char> buffer = start_;
    const std::string_view page(buffer.data(), file.read(buffer.first(kPageBytes)));
    const bool is_clear = !format_.require_text || codec_shown_by(page) != InputCodec::kNone ||
                          (page.find('\n') != std::string_view::npos && !needs_text_decoding(format_, page));
    if (page.size() < kPageBytes || is_clear) return page;
    return {buffer.data(), kPageBytes + file.read(buffer.subspan(kPageBytes))};
  }

  [[nodiscard]] InputFile::Kind kind_of(const std::string& path, std::string_view start) const {
    const InputCodec codec = codec_of(format_, path, start);
    if (codec == InputCodec::kZstd || (codec == InputCodec::kGzip && is_bgzf(start))) return InputFile::Kind::kFramed;
    if (codec != InputCodec::kNone) return InputFile::Kind::kEncoded;
    require_readable(format_, start, path);
    return needs_text_decoding(format_, start) ? InputFile::Kind::kEncoded : InputFile::Kind::kPlain;
  }

  static constexpr std::size_t kPageBytes = 4 * kKiB;

  Runtime& runtime_;
  FileSystem& files_;
  const Format& format_;
  FileList& list_;
  TaskMemory memory_;
  std::vector<char> start_ = std::vector<char>(kTextStartBytes);
  bool has_standard_input_ = false;
};

}  // namespace

std::string first_file_at(FileSystem& files, const std::string& path) {
  if (path == FileSystem::kStandardStream || files.status(path).type != FileStatus::Type::kDirectory) return path;
  std::string first;
  files.for_each_name(path, [&](std::string_view name) {
    if (!is_hidden_name(name) && (first.empty() || name < first)) first = name;
  });
  return first.empty() ? path : first_file_at(files, entry_path(path, first));
}

void for_each_file_at(Runtime& runtime, const std::string& path, const std::function<void(const std::string&)>& visit) {
  FileSystem& files = runtime.files();
  if (path == FileSystem::kStandardStream || files.status(path).type != FileStatus::Type::kDirectory)
    return visit(path);
  TaskMemory memory(runtime.pool());
  for_each_entry(files, memory, path, [&](const std::string& entry) { for_each_file_at(runtime, entry, visit); });
}

void list_input_files(Runtime& runtime, const InputPaths& inputs, const Format& format, FileList& list) {
  {
    InputLister lister(runtime, format, list);
    for (const std::string& path : inputs.paths) lister.add_named(path);
    if (!inputs.list.empty()) lister.add_listed(inputs.list);
  }
  runtime.pool().trim();
}

std::string path_that_names_format(FileSystem& files, const InputPaths& inputs) {
  std::string first;
  for (const std::string& path : inputs.paths) {
    // Spark's users name a directory of parts as they would one file.
    const std::string named = Format::named_by(path) ? path : first_file_at(files, path);
    if (!Format::named_by(named)) continue;
    if (first.empty()) first = named;
    if (Format::named_by(named) != Format::named_by(first)) {
      fail(kBadUsage, "{} and {} are named for different formats, and are read as one input", first, named);
    }
  }
  return first;
}

}  // namespace faro::detail
