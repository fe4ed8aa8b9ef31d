#include "formats/text/text_rules.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace faro::detail {

void check_format(const Format& format) {
  using Kind = Format::Kind;
  const auto require = [](bool holds, std::string_view rule) {
    if (!holds) fail(kBadUsage, "bad format: {}", rule);
  };
  if (format.kind == Kind::kFixed) {
    require(format.record_bytes != 0, "a fixed-width record has at least one byte");
    require(!format.header && !has_comments(format) && format.skip_lines == 0,
            "fixed-width records have no header, comments or lines to skip");
  }
  require(format.kind != Kind::kJsonl || !format.header, "JSONL has no header");
  require(format.kind != Kind::kCsv || (format.separator != '"' && format.separator != format.terminator),
          "the separator of CSV is neither a quote nor the end of a line");
  require(format.escape == '"' || format.kind == Kind::kCsv, "only CSV has an escape");
  require(format.escape == '"' || (format.escape != format.separator && format.escape != format.terminator),
          "the escape of CSV is neither its separator nor the end of a line");
  require(!format.splits_at_blanks || format.kind == Kind::kTable, "only a table is split at blanks");
  const auto spans_lines = [&](const std::string& prefix) {
    return prefix.find(format.terminator) != std::string::npos;
  };
  require(!spans_lines(format.comment) && std::ranges::none_of(format.other_comments, spans_lines),
          "the prefix of a comment lies within one line");
}

std::string separator_hint(const Format& format, std::string_view line) {
  if (line.starts_with("{\"")) return "; if it is JSON, give --jsonl";
  for (const char separator : kCommonSeparators) {
    if (separator == format.separator || line.find(separator) == std::string_view::npos) continue;
    const std::string shown = excerpt({&separator, 1});
    const bool wants_csv = separator == ',' && format.kind != Format::Kind::kCsv;
    return fmt::format("; if its fields are separated by {}, give {}-t {}", shown, wants_csv ? "--csv or " : "", shown);
  }
  const bool may_have_blanks = format.separator != ' ' && line.find(' ') != std::string_view::npos;
  if (!may_have_blanks) return "";
  return format.kind == Format::Kind::kCsv ? "; if its fields are separated by ' ', give -t ' '"
                                           : "; if blanks separate its fields, give -W";
}

}  // namespace faro::detail
