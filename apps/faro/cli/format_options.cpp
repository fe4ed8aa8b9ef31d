#include "cli/format_options.hpp"

#include <limits>

#include "cli/command_line.hpp"

namespace faro::tool {
namespace {

using Kind = Format::Kind;

constexpr std::uint64_t kMostCount = std::numeric_limits<int>::max();

}  // namespace

Options FormatOptions::options() {
  return {{'t', "field-separator", "SEP", "split fields at this byte; '\\t' is a tab",
           [this](std::string_view text) {
             const char separator = parse_separator(text);
             if (separator_.value_or(separator) != separator) refuse("two different separators are given");
             separator_ = separator;
           }},
          {'z', "zero-terminated", "", "records end with NUL, not with a newline",
           [this](std::string_view) { zero_terminated_ = true; }},
          {0, "csv", "", "read CSV, with a header; fields are compared without their quoting",
           [this](std::string_view) { choose(Kind::kCsv); }},
          {0, "jsonl", "", "read JSON Lines; fields are paths, such as .user.id",
           [this](std::string_view) { choose(Kind::kJsonl); }},
          {0, "fixed", "RECORD:KEY", "read binary records of RECORD bytes that start with a key of KEY bytes",
           [this](std::string_view sizes) { choose_fixed(sizes); }},
          {0, "header", "", "each file's first line names the columns", [this](std::string_view) { header_ = true; }},
          {0, "no-header", "", "the CSV has no header", [this](std::string_view) { header_ = false; }},
          {0, "comment", "PREFIX", "lines that start with PREFIX are not records",
           [this](std::string_view prefix) {
             if (prefix.empty()) refuse("the prefix is empty");
             comment_ = prefix;
           }},
          {0, "skip-lines", "N", "drop each file's first N lines, such as a title above the header",
           [this](std::string_view count) { skip_lines_ = parse_number(count, 0, kMostCount); }}};
}

void FormatOptions::choose(Kind kind) {
  if (kind_.value_or(kind) != kind) refuse("only one of --csv, --jsonl and --fixed can be given");
  kind_ = kind;
}

void FormatOptions::choose_fixed(std::string_view sizes) {
  choose(Kind::kFixed);
  const std::size_t colon = sizes.find(':');
  if (colon == std::string_view::npos) refuse("'{}' is not RECORD:KEY, such as 100:10", sizes);
  fixed_record_bytes_ = parse_number(sizes.substr(0, colon), 1, kMostCount);
  fixed_key_bytes_ = parse_number(sizes.substr(colon + 1), 1, fixed_record_bytes_);
}

void FormatOptions::check_compatible() const {
  const bool is_fixed = kind_ == Kind::kFixed;
  if (!is_fixed && kind_ != Kind::kJsonl) return;
  const auto exclude = [&](bool given, std::string_view option) {
    if (given) refuse("{} cannot be used with {}", option, is_fixed ? "--fixed" : "--jsonl");
  };
  exclude(separator_.has_value(), "-t");
  exclude(has_header(), "--header");
  exclude(is_fixed && zero_terminated_, "-z");
  exclude(is_fixed && !comment_.empty(), "--comment");
  exclude(is_fixed && skip_lines_ != 0, "--skip-lines");
}

Format FormatOptions::format(Plain plain) const {
  check_compatible();
  if (kind_ == Kind::kFixed) return Format::fixed(fixed_record_bytes_);
  const bool is_table = plain == Plain::kTable || has_header() || !comment_.empty();
  Format format;
  format.kind = kind_.value_or(is_table ? Kind::kTable : Kind::kLines);
  format.separator = separator_.value_or(kind_ == Kind::kCsv ? ',' : '\t');
  format.terminator = zero_terminated_ ? '\0' : '\n';
  format.header = has_header();
  format.comment = comment_;
  format.skip_lines = skip_lines_;
  format.require_text = plain != Plain::kBytes || format.kind != Kind::kLines;
  return format;
}

Field FormatOptions::field(std::string_view text) const {
  if (text.empty()) refuse("a field is missing: give its number or its name");
  if (text.find_first_not_of("0123456789") == std::string_view::npos) {
    if (text == "0") refuse("there is no field 0: fields count from 1");
    return parse_number(text, 1, kMostCount) - 1;
  }
  if (!has_names()) refuse("'{}' is a field's name, and names need --header, --csv or --jsonl", text);
  return text;
}

std::vector<Field> FormatOptions::fields(std::string_view text) const {
  std::vector<Field> fields;
  std::size_t start = 0;
  // A quoted name in a JSON path may hold a comma.
  bool is_quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"' && kind_ == Kind::kJsonl) {
      is_quoted = !is_quoted;
    } else if (text[at] == ',' && !is_quoted) {
      fields.push_back(field(text.substr(start, at - start)));
      start = at + 1;
    }
  }
  fields.push_back(field(text.substr(start)));
  return fields;
}

}  // namespace faro::tool
