#include "io/csv_splits.hpp"

#include <algorithm>

#include "formats/csv/csv_syntax.hpp"
#include "formats/text/text_rules.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// What the lines that start in a range of one file come to.
struct QuoteScan {
  /// Whether the last ends inside quotes, if the first starts outside them, and if it starts inside.
  bool open_from_outside = false;
  bool open_from_inside = true;
  /// From outside: whether any of them ends inside quotes.
  bool has_quoted_break = false;
  /// From inside: the position after the first that ends outside quotes, or else the range's end.
  std::uint64_t first_record = 0;
};

/// Files that lie wholly inside a split need no scan.
struct SplitScan {
  QuoteScan first_file;
  QuoteScan last_file;
};

void scan_line(const Format& format, const RawRecord& line, QuoteScan& scan) {
  const bool have_met = scan.open_from_outside == scan.open_from_inside;
  scan.open_from_outside = ends_in_quotes(format, line.bytes, scan.open_from_outside);
  scan.open_from_inside = have_met ? scan.open_from_outside : ends_in_quotes(format, line.bytes, scan.open_from_inside);
  scan.has_quoted_break = scan.has_quoted_break || scan.open_from_outside;
  if (!scan.open_from_inside) scan.first_record = std::min(scan.first_record, line.position + line.bytes.size() + 1);
}

QuoteScan scan_quotes(const TaskResources& task, const ScannedFiles& files, const Format& format, ByteRange range) {
  QuoteScan scan{.first_record = range.end};
  SplitScanner scanner(task, files, lines_of(format), range);
  for (std::span<const RawRecord> lines = scanner.next(); !lines.empty(); lines = scanner.next()) {
    const std::string_view text(lines.front().bytes.data(), lines.back().bytes.data() + lines.back().bytes.size());
    if (text.find('"') == std::string_view::npos) continue;
    for (const RawRecord& line : lines) scan_line(format, line, scan);
  }
  return scan;
}

SplitScan scan_split(const TaskResources& task, const ScannedFiles& files, const Format& format, ByteRange split) {
  const ByteRange first = files.plan.file_range(files.plan.file_at(split.begin));
  const ByteRange last = files.plan.file_range(files.plan.file_at(split.end - 1));
  SplitScan scan{scan_quotes(task, files, format, {split.begin, std::clamp(first.end, split.begin, split.end)})};
  if (last.begin != first.begin && last.end > split.end) {
    scan.last_file = scan_quotes(task, files, format, {last.begin, split.end});
  }
  return scan;
}

std::vector<CsvSplit> compose(const InputPlan& plan, const std::vector<SplitScan>& scans) {
  std::vector<CsvSplit> splits;
  bool is_open = false;
  for (const SplitScan& scan : scans) {
    const ByteRange split = plan.split(static_cast<int>(splits.size()));
    const ByteRange file = plan.file_range(plan.file_at(split.begin));
    const bool is_in_one_file = split.end <= file.end;
    splits.push_back({is_open ? scan.first_file.first_record : split.begin,
                      is_in_one_file && !is_open && !scan.first_file.has_quoted_break});
    if (split.end < file.end) {
      is_open = is_open ? scan.first_file.open_from_inside : scan.first_file.open_from_outside;
    } else {
      is_open = scan.last_file.open_from_outside;
    }
  }
  return splits;
}

}  // namespace

std::vector<CsvSplit> find_csv_splits(const ScannedFiles& files, const Format& format) {
  const InputPlan& plan = files.plan;
  std::vector<SplitScan> scans(static_cast<std::size_t>(plan.split_count()));
  if (scans.size() <= 1 || plan.has_whole_file_splits()) {
    std::vector<CsvSplit> splits(scans.size());
    for (int index = 0; CsvSplit & split : splits) split.begin = plan.split(index++).begin;
    return splits;
  }
  const auto scan = [&](TaskContext& task) {
    StringWriter result;
    result.append_bits(scan_split(task, files, format, plan.split(task.id.partition)));
    return TaskOutput{{}, std::string(result.view())};
  };
  const auto keep = [&](const TaskReport& report) {
    scans[static_cast<std::size_t>(report.id.partition)] = load<SplitScan>(report.output.result.data());
  };
  const Stage stage{.name = "find CSV rows",
                    .tasks = plan.split_count(),
                    .run = scan,
                    .place = [&](int split) { return plan.placement(split); },
                    .on_report = keep,
                    .runs_user_code = false};
  return decode<std::vector<CsvSplit>>(plan.runtime().run_stage(stage, [&] { return encode(compose(plan, scans)); }));
}

}  // namespace faro::detail
