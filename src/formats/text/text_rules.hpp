// What the text formats make of a line.
#pragma once

#include <string>
#include <string_view>

#include "faro/format.hpp"

namespace faro::detail {

/// Throws Error for members that contradict each other.
void check_format(const Format& format);

/// Whether the format overlooks what editors add: a BOM, CRs and blank lines.
[[nodiscard]] inline bool is_tabular(const Format& format) {
  return format.kind != Format::Kind::kLines && format.kind != Format::Kind::kFixed;
}

/// The bare lines of a format's files.
[[nodiscard]] inline Format lines_of(const Format& format) { return {.terminator = format.terminator}; }

[[nodiscard]] inline std::string_view without_cr(const Format& format, std::string_view line) {
  if (line.ends_with('\r') && format.terminator == '\n' && is_tabular(format)) line.remove_suffix(1);
  return line;
}

[[nodiscard]] inline bool is_comment(const Format& format, std::string_view line) {
  return !format.comment.empty() && line.starts_with(format.comment);
}

/// A line that has a separator is not blank: it is a row of empty fields.
[[nodiscard]] inline bool is_blank(const Format& format, std::string_view line) {
  for (const char byte : line) {
    if (byte != ' ' && byte != '\t' && byte != '\r') return false;
    if (byte == format.separator && format.kind != Format::Kind::kJsonl) return false;
  }
  return is_tabular(format);
}

[[nodiscard]] inline bool is_record(const Format& format, std::string_view line) {
  return !is_comment(format, line) && !is_blank(format, line);
}

/// For a message: the start of a user's text, in quotes, with control characters spelt out.
[[nodiscard]] std::string excerpt(std::string_view text);

/// For a message about a line that has only one field: the option that would split it, after "; ". May be empty.
[[nodiscard]] std::string separator_hint(const Format& format, std::string_view line);

/// Throws Error, naming the file and what it is, if its first bytes show that it is not text.
void require_text(const Format& format, std::string_view start, std::string_view name);

}  // namespace faro::detail
