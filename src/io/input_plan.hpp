#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "faro/detail/input_paths.hpp"
#include "io/decoded_inputs.hpp"
#include "io/file_list.hpp"
#include "io/whole_file_splits.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// A job's input files, laid end to end on one line of positions, and cut into splits. So a large file makes many
/// splits, and many small files share one. A record belongs to the split that has its first byte.
///
/// Compressed files, text that needs converting, and streams are decoded once, to scratch, and from then on are read
/// like plain files. Where there are enough files, the plan instead has whole-file splits, whose tasks decode them.
class InputPlan {
 public:
  /// Whether readers go through each file from its start to its end.
  enum class Access { kSequential, kRandom };

  /// Collective, since it takes a shuffle's number.
  InputPlan(Runtime& runtime, Format format);

  /// Collective, inside an action, once. It lists the files, and runs the stages that find their sizes.
  void survey(const InputPaths& inputs, Access access);
  /// Collective, inside an action. Makes stable_position() possible.
  void measure();

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] bool has_whole_file_splits() const { return !whole_file_splits_.empty(); }
  [[nodiscard]] Runtime& runtime() const { return decoded_.spool().runtime(); }
  [[nodiscard]] const DecodedInputs& decoded() const { return decoded_; }
  [[nodiscard]] const FileList& files() const { return files_; }
  /// For a message.
  [[nodiscard]] std::string name_of(std::size_t file) const { return FileList::Cursor(files_).at(file).name(); }
  /// Throws Error if any file has been changed or replaced since it was listed.
  void check_unchanged() const;
  /// Its size is the decoded one. With whole-file splits, it is more than any file has.
  [[nodiscard]] ByteRange file_range(std::size_t file) const;
  /// The last file that starts at or before `position`.
  [[nodiscard]] std::size_t file_at(std::uint64_t position) const;

  /// What the position would be if each file's range had its true size.
  [[nodiscard]] std::uint64_t stable_position(std::uint64_t position) const;

  [[nodiscard]] int split_count() const;
  [[nodiscard]] ByteRange split(int index) const;
  /// How many of a split's positions are bytes of files. For a whole-file split it is an estimate.
  [[nodiscard]] std::uint64_t split_data_bytes(int index) const;
  [[nodiscard]] Placement placement(int index) const { return placement_at(split(index).begin); }
  [[nodiscard]] Placement placement_at(std::uint64_t position) const;
  /// For a message: "FILE from byte N", and the last file if there are several.
  [[nodiscard]] std::string describe_split(int index) const;

 private:
  void lay_out_by_size();
  void lay_out_whole_files(const DecodingTrial& trial);

  const Format format_;
  FileList files_;
  DecodedInputs decoded_;
  MemoryPool::SetAside memory_;
  /// Each file's first position, and last of all the end.
  std::vector<std::uint64_t> starts_;
  std::uint64_t split_bytes_ = 1;
  std::vector<WholeFileSplit> whole_file_splits_;
  /// With whole-file splits, once they are measured: each file's first stable position.
  std::vector<std::uint64_t> stable_starts_;
};

}  // namespace faro::detail
