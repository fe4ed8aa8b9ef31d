#include "cli/format_options.hpp"

#include <limits>

#include "cli/command_line.hpp"

namespace faro::tool {
namespace {

using Kind = Format::Kind;

constexpr std::uint64_t kMostCount = std::numeric_limits<int>::max();

}  // namespace

Option skip_bad_option(BadRecords& bad_records) {
  return {0, "skip-bad", "", "drop and count whole records that are malformed, lack a field, or have text for a number",
          [&bad_records](std::string_view) { bad_records.are_skipped = true; }};
}

Options FormatOptions::options() {
  return {{'t', "field-separator", "SEP", "split fields at this byte; '\\t' is a tab",
           [this](std::string_view text) {
             const char separator = parse_separator(text);
             if (separator_.value_or(separator) != separator) refuse("two different separators are given");
             separator_ = separator;
           }},
          {'W', "whitespace", "", "split fields at runs of spaces and tabs, and write one space between them",
           [this](std::string_view) { splits_at_blanks_ = true; }},
          {'z', "zero-terminated", "", "records end with NUL, not with a newline",
           [this](std::string_view) { zero_terminated_ = true; }},
          {0, "csv", "", "read CSV, whose header shows the separator; fields are compared unquoted",
           [this](std::string_view) { choose(Kind::kCsv); }},
          {0, "escape", "BYTE", "what comes before a quote inside CSV's quotes: '\\' for Spark's (default: a quote)",
           [this](std::string_view text) {
             if (text.size() != 1) refuse("the escape must be one byte, and '{}' is {}", text, text.size());
             escape_ = text.front();
           }},
          {0, "jsonl", "", "read JSON Lines; fields are paths, such as .user.id",
           [this](std::string_view) { choose(Kind::kJsonl); }},
          {0, "fixed", "RECORD:KEY", "read binary records of RECORD bytes that start with a key of KEY bytes",
           [this](std::string_view sizes) { choose_fixed(sizes); }},
          {0, "header", "", "each file's first line names the columns", [this](std::string_view) { header_ = true; }},
          {0, "no-header", "", "the CSV has no header", [this](std::string_view) { header_ = false; }},
          {0, "comment", "PREFIX", "lines that start with PREFIX are not records; repeatable",
           [this](std::string_view prefix) {
             if (prefix.empty()) refuse("the prefix is empty");
             comments_.emplace_back(prefix);
           }},
          {0, "skip-lines", "N", "drop each file's first N lines, such as a title above the header",
           [this](std::string_view count) { skip_lines_ = parse_number(count, 0, kMostCount); }}};
}

Option FormatOptions::null_option() {
  return {0, "null", "TEXT", "one more spelling of a missing value; repeatable",
          [this](std::string_view text) { value_rules_.nulls.emplace_back(text); }};
}

Option FormatOptions::decimal_comma_option() {
  return {0, "decimal-comma", "", "numbers are written as 1,5",
          [this](std::string_view) { value_rules_.has_decimal_comma = true; }};
}

void FormatOptions::complete_from(const Format& named) {
  // With -W, any name but JSONL's says only that there is a header.
  if (named.kind == Kind::kJsonl || (named.kind == Kind::kCsv && !splits_at_blanks_)) kind_ = named.kind;
  if (named.header) header_ = true;
  if (named.header && !named.detects_separator && !gives_separator()) separator_ = named.separator;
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
  if (splits_at_blanks_ && (separator_ || kind_)) refuse("-W cannot be used with -t, --csv, --jsonl or --fixed");
  if (escape_ && kind_ != Kind::kCsv) refuse("--escape has a use only with --csv");
  if (kind_ == Kind::kCsv && !has_header() && !separator_ && value_rules_.has_decimal_comma) {
    refuse("with --decimal-comma and no header, nothing shows the separator: give -t ';' or -t ,");
  }
  const bool is_fixed = kind_ == Kind::kFixed;
  if (!is_fixed && kind_ != Kind::kJsonl) return;
  const auto exclude = [&](bool given, std::string_view option) {
    if (given) refuse("{} cannot be used with {}", option, is_fixed ? "--fixed" : "--jsonl");
  };
  exclude(separator_.has_value(), "-t");
  exclude(has_header(), "--header");
  exclude(is_fixed && zero_terminated_, "-z");
  exclude(is_fixed && !comments_.empty(), "--comment");
  exclude(value_rules_.has_decimal_comma, "--decimal-comma");
  exclude(is_fixed && skip_lines_ != 0, "--skip-lines");
}

ReadOptions FormatOptions::read_options() const {
  return {kind_,
          separator_,
          header_,
          escape_,
          comments_,
          skip_lines_,
          splits_at_blanks_,
          zero_terminated_ ? '\0' : '\n',
          value_rules_.nulls,
          value_rules_.has_decimal_comma};
}

Format FormatOptions::format(Plain plain) const {
  check_compatible();
  if (kind_ == Kind::kFixed) return Format::fixed(fixed_record_bytes_);
  const bool is_table = plain == Plain::kTable || has_header() || !comments_.empty() || splits_at_blanks_;
  Format format;
  format.kind = kind_.value_or(is_table ? Kind::kTable : Kind::kLines);
  format.separator = separator_.value_or(kind_ == Kind::kCsv ? ',' : splits_at_blanks_ ? ' ' : '\t');
  format.detects_separator = kind_ == Kind::kCsv && !separator_;
  format.splits_at_blanks = splits_at_blanks_;
  format.escape = escape_.value_or(format.escape);
  format.terminator = zero_terminated_ ? '\0' : '\n';
  format.header = has_header();
  if (!comments_.empty()) {
    format.comment = comments_.front();
    format.other_comments.assign(comments_.begin() + 1, comments_.end());
  }
  format.skip_lines = skip_lines_;
  format.require_text = plain != Plain::kBytes || format.kind != Kind::kLines;
  return format;
}

}  // namespace faro::tool
