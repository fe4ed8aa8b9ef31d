#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "faro/detail/input_paths.hpp"
#include "io/decoded_inputs.hpp"
#include "io/file_list.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// A job's input files, laid end to end on one line of positions, and cut into splits. So a large file makes many
/// splits, and many small files share one. A record belongs to the split that has its first byte.
///
/// Compressed files, text that needs converting, and streams are decoded once, to scratch, and from then on are read
/// like plain files.
class InputPlan {
 public:
  /// Collective, inside an action.
  InputPlan(Runtime& runtime, const InputPaths& inputs, const Format& format);

  [[nodiscard]] Runtime& runtime() const { return decoded_.spool().runtime(); }
  [[nodiscard]] const DecodedInputs& decoded() const { return decoded_; }
  [[nodiscard]] const FileList& files() const { return files_; }
  /// For a message.
  [[nodiscard]] std::string name_of(std::size_t file) const { return FileList::Cursor(files_).at(file).name(); }
  /// Throws Error if any file has been changed or replaced since it was listed.
  void check_unchanged() const;
  /// Its size is the decoded one.
  [[nodiscard]] ByteRange file_range(std::size_t file) const;
  /// The last file that starts at or before `position`.
  [[nodiscard]] std::size_t file_at(std::uint64_t position) const;

  [[nodiscard]] int split_count() const;
  [[nodiscard]] ByteRange split(int index) const;
  /// How many of a split's positions are bytes of files.
  [[nodiscard]] std::uint64_t split_data_bytes(int index) const;
  [[nodiscard]] Placement placement(int index) const { return placement_at(split(index).begin); }
  [[nodiscard]] Placement placement_at(std::uint64_t position) const;
  /// For a message: "FILE from byte N", and the last file if there are several.
  [[nodiscard]] std::string describe_split(int index) const;

 private:
  void lay_out();

  FileList files_;
  DecodedInputs decoded_;
  MemoryPool::SetAside memory_;
  /// Each file's first position, and last of all the end.
  std::vector<std::uint64_t> starts_;
  std::uint64_t split_bytes_ = 1;
};

}  // namespace faro::detail
