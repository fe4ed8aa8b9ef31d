// What the text formats make of a line.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/wording.hpp"
#include "faro/format.hpp"

namespace faro::detail {

constexpr std::string_view kUtf8Bom = "\xef\xbb\xbf";
/// Those that a CSV's header may show.
constexpr std::string_view kCommonSeparators = "\t;,|";

/// Throws Error for members that contradict each other.
void check_format(const Format& format);

/// Whether the format overlooks what editors add: a BOM, CRs and blank lines.
[[nodiscard]] inline bool is_tabular(const Format& format) {
  return format.kind != Format::Kind::kLines && format.kind != Format::Kind::kFixed;
}

/// The bare lines of a format's files.
[[nodiscard]] inline Format lines_of(const Format& format) { return {.terminator = format.terminator}; }

/// Whether a CR at the end of a line is no part of its text.
[[nodiscard]] inline bool drops_cr(const Format& format) { return format.terminator == '\n' && is_tabular(format); }

[[nodiscard]] inline std::string_view without_cr(const Format& format, std::string_view line) {
  if (line.ends_with('\r') && drops_cr(format)) line.remove_suffix(1);
  return line;
}

[[nodiscard]] inline bool has_comments(const Format& format) {
  return !format.comment.empty() || !format.other_comments.empty();
}

[[nodiscard]] inline bool is_comment(const Format& format, std::string_view line) {
  const auto starts_line = [line](const std::string& prefix) { return !prefix.empty() && line.starts_with(prefix); };
  return starts_line(format.comment) || std::ranges::any_of(format.other_comments, starts_line);
}

enum class LineKind {
  kRecord,
  kComment,
  kBlank,
  /// Only separators, as a spreadsheet writes for cells that were once used.
  kEmptyRow,
};

[[nodiscard]] inline LineKind kind_of_line(const Format& format, std::string_view line) {
  if (is_comment(format, line)) return LineKind::kComment;
  if (!is_tabular(format)) return LineKind::kRecord;
  const bool has_separator = format.kind != Format::Kind::kJsonl && !format.splits_at_blanks;
  LineKind kind = LineKind::kBlank;
  for (const char byte : line) {
    if (byte == format.separator && has_separator) {
      kind = LineKind::kEmptyRow;
    } else if (byte != ' ' && byte != '\t' && byte != '\r') {
      return LineKind::kRecord;
    }
  }
  return kind;
}

/// For a message about a line that has only one field: the option that would split it, after "; ". May be empty.
[[nodiscard]] std::string separator_hint(const Format& format, std::string_view line);

}  // namespace faro::detail
