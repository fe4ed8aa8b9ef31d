#include "io/head_reader.hpp"

#include <algorithm>
#include <utility>

#include "faro/record.hpp"
#include "formats/csv/csv_syntax.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/text/field_parser.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostFirstLines = 32;
constexpr std::size_t kFirstLinesBytes = kKiB;

/// Throws BadRecord.
std::size_t count_fields(const Format& format, std::string_view record) {
  const Schema headless(format);
  const std::unique_ptr<FieldParser> parser = make_delimited_parser(headless);
  parser->parse(record);
  return parser->count();
}

/// Zero for a malformed record. The job meets that again, and may be one that skips it.
std::size_t count_any_fields(const Format& format, std::string_view record) {
  try {
    return count_fields(format, record);
  } catch (const BadRecord&) {
    return 0;
  }
}

bool is_whole_json(std::string_view line) {
  try {
    JsonScanner(line).take_value();
    return true;
  } catch (const BadRecord&) {
    return false;
  }
}

}  // namespace

HeadReader::HeadReader(const TaskResources& task, const InputPlan& plan, const Format& format)
    : plan_(plan),
      usual_separator_(format.separator),
      format_(format),
      lines_(task, {plan, {}}, lines_of(format), {}) {}

FileTop HeadReader::read(std::size_t file, ByteWriter* comments, bool wants_first_lines) {
  file_ = file;
  lines_.move_to(plan_.file_range(file));
  unread_ = {};
  top_ = {};
  format_.separator = usual_separator_;
  may_detect_separator_ = format_.detects_separator && format_.header && format_.kind == Format::Kind::kCsv;
  if (const std::optional<std::string_view> line = first_record_line(comments)) {
    top_.has_header_or_record = true;
    check_line_ending(*line);
    format_.header ? take_header(*line) : note_first_record(*line);
    const FileBody body = top_.body;
    if (wants_first_lines) note_first_lines();
    top_.body = body;
    if (may_detect_separator_ && top_.columns > 1) check_separator();
  }
  if (!names_columns(top_.names_comment)) top_.names_comment.clear();
  top_.separator = format_.separator;
  return std::move(top_);
}

std::optional<std::string_view> HeadReader::next_line() {
  if (unread_.empty()) unread_ = lines_.next();
  if (unread_.empty()) return std::nullopt;
  top_.is_empty = false;
  std::string_view line = unread_.front().bytes;
  const std::uint64_t start = unread_.front().position - plan_.file_range(file_).begin;
  unread_ = unread_.subspan(1);
  line_end_ = start + line.size();
  top_.body.offset = std::min(line_end_ + 1, lines_.file_bytes());
  if (line_end_ != lines_.file_bytes()) top_.body.has_crlf = without_cr(format_, line).size() != line.size();
  if (start == 0 && is_tabular(format_) && line.starts_with(kUtf8Bom)) line.remove_prefix(kUtf8Bom.size());
  return line;
}

std::optional<std::string_view> HeadReader::next_record_line() {
  std::optional<std::string_view> line = next_line();
  while (line && kind_of_line(format_, *line) != LineKind::kRecord) line = next_line();
  return line;
}

std::optional<std::string_view> HeadReader::first_record_line(ByteWriter* comments) {
  for (std::size_t count = 0; const std::optional<std::string_view> line = next_line(); ++count) {
    if (count < format_.skip_lines) continue;
    const LineKind kind = kind_of(*line);
    if (kind == LineKind::kRecord) return line;
    if (kind == LineKind::kEmptyRow) ++top_.empty_rows;
    if (kind != LineKind::kComment) continue;
    ++top_.comments;
    replace_text(top_.names_comment, without_cr(format_, *line));
    if (comments == nullptr) continue;
    comments->append(*line);
    comments->append_bits(format_.terminator);
  }
  return std::nullopt;
}

LineKind HeadReader::kind_of(std::string_view line) {
  // Excel states the separator on a line of its own.
  constexpr std::string_view kStatement = "sep=";
  const std::string_view text = without_cr(format_, line);
  if (format_.kind == Format::Kind::kCsv && text.starts_with(kStatement) && text.size() == kStatement.size() + 1) {
    if (std::exchange(may_detect_separator_, false)) format_.separator = text.back();
    if (text.back() == format_.separator) return LineKind::kBlank;
  }
  if (may_detect_separator_) format_.separator = detect_separator(line, usual_separator_);
  return kind_of_line(format_, line);
}

std::string HeadReader::take_record(std::string_view line) {
  std::string record(line);
  const std::size_t limit = plan_.runtime().cluster().longest_record_bytes();
  bool is_open = format_.kind == Format::Kind::kCsv && ends_in_quotes(format_, line, false);
  while (is_open && record.size() <= limit) {
    const std::optional<std::string_view> next = next_line();
    if (!next) break;
    (record += format_.terminator) += *next;
    // A first name of several lines hides the separator until it ends.
    const bool may_end_name = may_detect_separator_ && record.size() < kFirstLinesBytes;
    if (may_end_name) format_.separator = detect_separator(record, usual_separator_);
    is_open = ends_in_quotes(format_, *next, true);
  }
  record.resize(without_cr(format_, record).size());
  return record;
}

void HeadReader::take_header(std::string_view line) {
  top_.header = take_record(line);
  try {
    top_.columns = count_fields(format_, top_.header);
  } catch (const BadRecord& error) {
    fail(kBadData, "{}: in the header, {}", name(), error.what());
  }
}

void HeadReader::note_first_record(std::string_view line) {
  const std::uint64_t start = line_end_ - line.size();
  top_.first_lines.emplace_back(without_cr(format_, line).substr(0, kFirstLinesBytes));
  if (format_.kind == Format::Kind::kJsonl) {
    check_json_lines(line);
  } else if (is_tabular(format_)) {
    top_.columns =
        count_any_fields(format_, format_.kind == Format::Kind::kCsv ? take_record(line) : without_cr(format_, line));
  }
  top_.body.offset = start;
}

void HeadReader::note_first_lines() {
  std::size_t bytes = top_.first_lines.empty() ? 0 : top_.first_lines.front().size();
  while (bytes < kFirstLinesBytes && top_.first_lines.size() < kMostFirstLines) {
    const std::optional<std::string_view> line = next_record_line();
    if (!line) return;
    if (without_cr(format_, *line) == top_.header) continue;
    bytes += top_.first_lines.emplace_back(without_cr(format_, *line).substr(0, kFirstLinesBytes)).size();
  }
}

/// A comma wins where the header has one, but in `Stadt;Preis, netto` above `Oslo;1,5` it may not be meant to.
void HeadReader::check_separator() const {
  for (const char separator : {';', '\t'}) {
    Format other = format_;
    other.separator = separator;
    const std::size_t columns = count_any_fields(other, top_.header);
    const auto fits = [&](const std::string& line) { return count_any_fields(other, line) == columns; };
    if (separator == format_.separator || columns < 2 || top_.first_lines.empty() ||
        !std::ranges::all_of(top_.first_lines, fits))
      continue;
    fail(kBadData, "{}: either {} or {} may separate the columns of {}: say which, with -t", name(),
         excerpt({&format_.separator, 1}), excerpt({&separator, 1}), excerpt(top_.header));
  }
}

/// Line endings are told from a file's start, and this one's first line is longer than that.
void HeadReader::check_line_ending(std::string_view line) const {
  if (!is_tabular(format_) || format_.terminator != '\n' || line_end_ != lines_.file_bytes()) return;
  const std::size_t cr = without_cr(format_, line).find('\r');
  if (cr == std::string_view::npos) return;
  if (format_.kind == Format::Kind::kCsv && ends_in_quotes(format_, line.substr(0, cr), false)) return;
  fail(kBadData, "{}: its lines end in a CR alone: convert it with tr '\\r' '\\n'", name());
}

/// One JSON document would pass for one record, or for many bad ones to skip. A record may be an array all the same.
void HeadReader::check_json_lines(std::string_view line) {
  line = without_json_space(line);
  JsonScanner json(line);
  const char opener = json.peek();
  json.skip_to(json.position() + 1);
  const char next = json.peek();
  if (opener == '{' && next == '\0') {
    fail(kBadData, "{} is JSON that spans lines, and JSONL has a value on each: pipe it through jq -c .", name());
  }
  if (opener != '[') return;
  const bool is_array = is_whole_json(line) ? (next == '{' || next == ']') && !next_record_line()
                                            : next == '{' || line.ends_with('[') || line.ends_with(',');
  if (is_array)
    fail(kBadData, "{} is one JSON array, and JSONL has a value on each line: pipe it through jq -c '.[]'", name());
}

/// As a VCF's last does: it has a field for each column.
bool HeadReader::names_columns(std::string_view comment) const {
  if (comment.empty() || !is_tabular(format_) || format_.kind == Format::Kind::kJsonl) return false;
  const std::size_t fields = count_any_fields(format_, comment);
  // A mark that stands alone is no name.
  const bool has_lone_mark = format_.separator == ' ' && comment.size() > 1 && comment[1] == ' ';
  if (!top_.has_header_or_record) return fields > 1 && format_.separator != ' ';
  return top_.columns > 1 && fields == top_.columns + (has_lone_mark ? 1 : 0);
}

}  // namespace faro::detail
