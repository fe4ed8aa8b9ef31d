#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/text_rules.hpp"
#include "io/split_scanner.hpp"

namespace faro::detail {

/// What stands above one file's first record: a BOM, lines to skip, comments and a header.
struct FileTop {
  FileBody body;
  /// The format's, or the one that the header shows.
  char separator = 0;
  bool is_empty = true;
  bool has_header_or_record = false;
  /// Without its line ending. Empty if there is none.
  std::string header;
  /// Those of the header, or else of the first record.
  std::size_t columns = 0;
  /// The last leading comment, if it seems to name the columns.
  std::string names_comment;
  /// As Columns::first_lines(), if they were asked for.
  std::vector<std::string> first_lines;
  std::size_t comments = 0;
  std::size_t empty_rows = 0;
};

/// Reads the tops of files, in order, for one task.
class HeadReader {
 public:
  HeadReader(const TaskResources& task, const InputPlan& plan, const Format& format);

  /// The leading comments go to `comments`, unless that is null. Throws Error for a file that is not in the format.
  [[nodiscard]] FileTop read(std::size_t file, ByteWriter* comments, bool wants_first_lines);

 private:
  [[nodiscard]] std::string name() const { return plan_.name_of(file_); }
  /// Moves the body's start past the line.
  std::optional<std::string_view> next_line();
  std::optional<std::string_view> next_record_line();
  std::optional<std::string_view> first_record_line(ByteWriter* comments);
  [[nodiscard]] LineKind kind_of(std::string_view line);
  /// The record that starts with `line`. It stops short if that is longer than a record may be.
  std::string take_record(std::string_view line);
  void take_header(std::string_view line);
  void note_first_record(std::string_view line);
  void note_first_lines();
  void check_separator() const;
  void check_line_ending(std::string_view line) const;
  void check_json_lines(std::string_view line);
  [[nodiscard]] bool names_columns(std::string_view comment) const;

  const InputPlan& plan_;
  const char usual_separator_;
  /// With the separator of the file that is being read.
  Format format_;
  SplitScanner lines_;
  std::size_t file_ = 0;
  std::span<const RawRecord> unread_;
  FileTop top_;
  bool may_detect_separator_ = false;
  /// The offset of the latest line's terminator, or of the file's end.
  std::uint64_t line_end_ = 0;
};

}  // namespace faro::detail
