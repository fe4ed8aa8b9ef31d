#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace faro {

/// How the bytes of a file divide into records, and a record into fields. Start from a factory, then set members.
struct Format {
  /// In a table, CSV or JSONL, a file's BOM and a line's CR are no part of any field. Lines that hold nothing but
  /// blanks and separators are skipped.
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
  /// Each file's first record names the columns, and a line that repeats it is skipped. The files must have the same
  /// names, in any order: each record's fields are moved to the order of the first file's.
  bool header = false;
  /// Unless it is empty, lines that start with this are not records.
  std::string comment{};
  /// How many lines at the top of each file are dropped, before comments and the header are looked for.
  std::size_t skip_lines = 0;
  std::size_t record_bytes = 0;
  /// The files are text: UTF-16 with a BOM is read as UTF-8, lines that end in CR as if they ended in LF, and a zip
  /// archive or the like is refused by name.
  bool require_text = false;
  /// More prefixes, beside `comment`.
  std::vector<std::string> other_comments{};
  /// In CSV: if the header lacks `separator`, and has just one of `,`, `;`, tab and `|`, that one is the separator.
  bool detects_separator = false;
  /// In CSV: the byte that comes before a quote inside quotes. Spark writes a backslash, which also escapes itself.
  char escape = '"';
  /// In a table: runs of spaces and tabs separate the fields, and `separator` is only written.
  bool splits_at_blanks = false;

  [[nodiscard]] static Format lines() { return {}; }

  [[nodiscard]] static Format table(char separator = '\t') {
    return {.kind = Kind::kTable, .separator = separator, .require_text = true};
  }

  /// A table whose fields are found as awk finds them.
  [[nodiscard]] static Format words() {
    return {.kind = Kind::kTable, .separator = ' ', .require_text = true, .splits_at_blanks = true};
  }

  /// With a header, which shows the separator unless that is given.
  [[nodiscard]] static Format csv(std::optional<char> separator = std::nullopt) {
    return {.kind = Kind::kCsv,
            .separator = separator.value_or(','),
            .header = true,
            .require_text = true,
            .detects_separator = !separator};
  }

  [[nodiscard]] static Format jsonl() { return {.kind = Kind::kJsonl, .require_text = true}; }
  [[nodiscard]] static Format fixed(std::size_t bytes) { return {.kind = Kind::kFixed, .record_bytes = bytes}; }

  /// What a name such as `a.csv`, `a.tsv.gz` or `a.jsonl.zst` stands for. A table has a header.
  [[nodiscard]] static std::optional<Format> named_by(std::string_view path);

  /// Whether `value`, as a field, must be quoted. Only in CSV can it be.
  [[nodiscard]] bool needs_quotes(std::string_view value) const;
  /// Appends `value` to `line` as one field, without a separator. CSV is quoted where it must be.
  void append_field(std::string& line, std::string_view value) const;

  /// Whether a byte inside a CSV field's quotes is written after `escape`.
  [[nodiscard]] bool needs_escape(char byte) const { return byte == '"' || byte == escape; }

  friend bool operator==(const Format&, const Format&) = default;
};

}  // namespace faro
