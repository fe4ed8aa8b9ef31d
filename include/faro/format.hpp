#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace faro {

/// How the bytes of a file divide into records, and a record into fields. Start from a factory, then set members.
struct Format {
  /// In a table, CSV or JSONL, a file's BOM and a line's CR are no part of any field, and blank lines are skipped.
  enum class Kind {
    kLines,  ///< Every byte counts: a CR or a BOM is part of its line, and a blank line is a record.
    kTable,  ///< Delimited text, without quoting.
    kCsv,    ///< RFC 4180, with quoted line breaks. A quote inside an unquoted field is text.
    kJsonl,  ///< One JSON value on each line.
    kFixed,  ///< Binary records of `record_bytes` each, which have one field.
  };

  /// JSON that is nested deeper than this is a BadRecord.
  static constexpr int kDeepestJson = 1000;

  Kind kind = Kind::kLines;
  char separator = '\t';
  char terminator = '\n';
  /// Each file's first record names the columns. The files must agree, though one may be empty.
  bool header = false;
  /// Unless it is empty, lines that start with this are not records.
  std::string comment{};
  /// How many lines at the top of each file are dropped, before comments and the header are looked for.
  std::size_t skip_lines = 0;
  std::size_t record_bytes = 0;
  /// Refuses, by name, a file that is UTF-16, xz, bzip2, zip or the like.
  bool require_text = false;

  [[nodiscard]] static Format lines() { return {}; }

  [[nodiscard]] static Format table(char separator = '\t') {
    return {.kind = Kind::kTable, .separator = separator, .require_text = true};
  }

  /// With a header.
  [[nodiscard]] static Format csv(char separator = ',') {
    return {.kind = Kind::kCsv, .separator = separator, .header = true, .require_text = true};
  }

  [[nodiscard]] static Format jsonl() { return {.kind = Kind::kJsonl, .require_text = true}; }
  [[nodiscard]] static Format fixed(std::size_t bytes) { return {.kind = Kind::kFixed, .record_bytes = bytes}; }

  /// Whether `value`, as a field, must be quoted. Only in CSV can it be.
  [[nodiscard]] bool needs_quotes(std::string_view value) const;
  /// Appends `value` to `line` as one field, without a separator. CSV is quoted where it must be.
  void append_field(std::string& line, std::string_view value) const;

  friend bool operator==(const Format&, const Format&) = default;
};

}  // namespace faro
