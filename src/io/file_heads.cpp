#include "io/file_heads.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "faro/record.hpp"
#include "formats/csv/csv_syntax.hpp"
#include "formats/text/field_parser.hpp"
#include "formats/text/text_rules.hpp"
#include "io/buffered_writer.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kFilesPerTask = 512;
constexpr std::string_view kBom = "\xef\xbb\xbf";
/// Every rank holds a header and its names on the heap, inside the reserve.
constexpr std::uint64_t kCapPerHeaderByte = 32;

/// The heads of a run of files.
struct HeadRun {
  std::vector<FileBody> bodies;
  /// The first of them that has a header or a record, and what it says.
  std::size_t first_file = 0;
  bool has_first = false;
  std::string header;
  std::size_t columns = 0;
  std::uint64_t comment_bytes = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& bodies& first_file& has_first& header& columns& comment_bytes;
  }
};

void check_same_header(const InputPlan& plan, const Format& format, const HeadRun& first, std::size_t file,
                       const std::string& header) {
  if (header == first.header) return;
  const Schema expected(format, {first.header});
  const Schema found(format, {header});
  if (expected.names() == found.names()) return;
  const auto [wanted, got] = std::ranges::mismatch(expected.names(), found.names());
  fail(kBadData, "the headers differ: column {} is {} in {}, but {} in {}", wanted - expected.names().begin() + 1,
       wanted != expected.names().end() ? excerpt(*wanted) : "missing", plan.files()[first.first_file].name(),
       got != found.names().end() ? excerpt(*got) : "missing", plan.files()[file].name());
}

/// Reads the tops of files, in order.
class HeadReader {
 public:
  HeadReader(const TaskResources& task, const InputPlan& plan, const Format& format)
      : plan_(plan), headless_(format), format_(headless_.format()), lines_(task, {plan, {}}, lines_of(format), {}) {}

  /// Adds a file to `run`. Its leading comments go to `comments`, unless that is null.
  void read(std::size_t file, HeadRun& run, ByteWriter* comments) {
    file_ = file;
    lines_.move_to(plan_.file_range(file));
    unread_ = {};
    body_ = {};
    if (const std::optional<std::string_view> line = first_record_line(comments)) {
      check_line_ending(*line);
      format_.header ? take_header(*line, run) : note_first_record(*line, run);
      if (!std::exchange(run.has_first, true)) run.first_file = file;
    }
    run.bodies.push_back(body_);
  }

 private:
  [[nodiscard]] const InputFile& file() const { return plan_.files()[file_]; }

  /// Moves the body's start past the line.
  std::optional<std::string_view> next_line() {
    if (unread_.empty()) unread_ = lines_.next();
    if (unread_.empty()) return std::nullopt;
    std::string_view line = unread_.front().bytes;
    unread_ = unread_.subspan(1);
    const bool is_first = body_.offset == 0;
    line_end_ = body_.offset + line.size();
    body_.offset = std::min(line_end_ + 1, file().size_bytes);
    if (line_end_ != file().size_bytes) body_.has_crlf = without_cr(format_, line).size() != line.size();
    if (is_first && is_tabular(format_) && line.starts_with(kBom)) line.remove_prefix(kBom.size());
    return line;
  }

  std::optional<std::string_view> first_record_line(ByteWriter* comments) {
    for (std::size_t count = 0; const std::optional<std::string_view> line = next_line(); ++count) {
      if (count < format_.skip_lines) continue;
      if (is_record(format_, *line)) return line;
      if (comments == nullptr || !is_comment(format_, *line)) continue;
      comments->append(*line);
      comments->append_bits(format_.terminator);
    }
    return std::nullopt;
  }

  void check_line_ending(std::string_view line) const {
    if (!is_tabular(format_) || format_.terminator != '\n' || line_end_ != file().size_bytes) return;
    const std::size_t cr = without_cr(format_, line).find('\r');
    if (cr == std::string_view::npos || continues(line.substr(0, cr), false)) return;
    fail(kBadData, "{}: its lines end in a CR alone, as on an old Mac: convert it with tr '\\r' '\\n'", file().name());
  }

  [[nodiscard]] bool continues(std::string_view line, bool is_in_quotes) const {
    return format_.kind == Format::Kind::kCsv && ends_in_quotes(format_, line, is_in_quotes);
  }

  /// The record that starts with `line`. It stops short if that is longer than a record may be.
  std::string take_record(std::string_view line) {
    std::string record(line);
    const std::size_t limit = plan_.runtime().cluster().longest_record_bytes();
    for (bool is_open = continues(line, false); is_open && record.size() <= limit;) {
      const std::optional<std::string_view> next = next_line();
      if (!next) break;
      (record += format_.terminator) += *next;
      is_open = continues(*next, true);
    }
    record.resize(without_cr(format_, record).size());
    return record;
  }

  [[nodiscard]] std::size_t count_fields(std::string_view record) const {
    const std::unique_ptr<FieldParser> parser = make_delimited_parser(headless_);
    parser->parse(record);
    return parser->count();
  }

  void take_header(std::string_view line, HeadRun& run) {
    std::string header = take_record(line);
    if (run.has_first && header == run.header) return;
    std::size_t columns = 0;
    try {
      columns = count_fields(header);
    } catch (const BadRecord& error) {
      fail(kBadData, "{}: in the header, {}", file().name(), error.what());
    }
    const std::uint64_t cap_bytes = kCapPerHeaderByte * (header.size() + columns * sizeof(std::string));
    if (cap_bytes > plan_.runtime().cluster().cap_bytes()) {
      fail(kOutOfMemory, "{}: the header is {} long, with {} columns: try --memory {}", file().name(),
           describe_size(header.size()), columns, memory_option(cap_bytes));
    }
    if (run.has_first) return check_same_header(plan_, format_, run, file_, header);
    run.header = std::move(header);
    run.columns = columns;
  }

  void note_first_record(std::string_view line, HeadRun& run) {
    const std::uint64_t start = line_end_ - line.size();
    const bool is_counted = !run.has_first && is_tabular(format_) && format_.kind != Format::Kind::kJsonl;
    try {
      if (is_counted) run.columns = count_fields(take_record(line));
    } catch (const BadRecord&) {
      // The job meets this record again, and may be one that skips it.
    }
    body_.offset = start;
  }

  const InputPlan& plan_;
  const Schema headless_;
  const Format& format_;
  SplitScanner lines_;
  std::size_t file_ = 0;
  std::span<const RawRecord> unread_;
  FileBody body_;
  /// The offset of the latest line's terminator, or of the file's end.
  std::uint64_t line_end_ = 0;
};

/// The first run's map output is the comments of its first file that is not empty.
TaskOutput read_run(TaskContext& task, const InputPlan& plan, const Format& format, const ShuffleFiles& spool) {
  ByteSpoolWriter spooled(task, spool, Codec::kNone);
  BufferedWriter comments(task, kFrameBytes, [&](std::string_view bytes) { spooled.write(bytes); });
  HeadReader reader(task, plan, format);
  HeadRun run;
  const std::size_t first = static_cast<std::size_t>(task.id.partition) * kFilesPerTask;
  bool wants_comments = first == 0;
  for (std::size_t file = first; file < std::min(first + kFilesPerTask, plan.files().size()); ++file) {
    reader.read(file, run, wants_comments ? &comments : nullptr);
    wants_comments = wants_comments && plan.files()[file].size_bytes == 0;
  }
  comments.flush();
  TaskOutput output = spooled.commit();
  run.comment_bytes = ByteSpoolWriter::size_in(output);
  return {std::move(output.status), encode(run)};
}

HeadRun join_runs(const InputPlan& plan, const Format& format, std::vector<std::string> encoded_runs) {
  HeadRun all;
  for (std::string& encoded : encoded_runs) {
    auto run = decode<HeadRun>(std::move(encoded));
    all.bodies.insert(all.bodies.end(), run.bodies.begin(), run.bodies.end());
    all.comment_bytes += run.comment_bytes;
    if (!run.has_first) continue;
    if (all.has_first) {
      check_same_header(plan, format, all, run.first_file, run.header);
    } else {
      all = {std::move(all.bodies), run.first_file, true, std::move(run.header), run.columns, all.comment_bytes};
    }
  }
  return all;
}

}  // namespace

FileHeads read_file_heads(const InputPlan& plan, const Format& format) {
  if (!is_tabular(format) && !format.header && format.comment.empty() && format.skip_lines == 0) {
    return {.head = {.has_records = std::ranges::any_of(plan.files(), &InputFile::size_bytes)}};
  }
  auto comments = std::make_shared<SpooledBytes>(plan.runtime());
  std::vector<std::string> runs(divide_up(plan.files().size(), kFilesPerTask));
  const Stage stage{
      .name = "read headers",
      .tasks = static_cast<int>(runs.size()),
      .run = [&plan, &format, comments](TaskContext& task) { return read_run(task, plan, format, comments->spool); },
      .shuffle = comments->spool.id(),
      .on_report =
          [&](TaskReport& report) {
            runs[static_cast<std::size_t>(report.id.partition)] = std::move(report.output.result);
          },
      .runs_when_dry = true};
  auto all = decode<HeadRun>(
      plan.runtime().run_stage(stage, [&] { return encode(join_runs(plan, format, std::move(runs))); }));

  Head head{.columns = all.columns,
            .has_crlf = all.has_first && all.bodies[all.first_file].has_crlf,
            .has_records = all.has_first};
  if (all.has_first && format.header) head.header = std::move(all.header);
  comments->size_bytes = all.comment_bytes;
  if (all.comment_bytes == 0) return {std::move(head), std::move(all.bodies)};
  return {std::move(head), std::move(all.bodies), std::move(comments), std::make_unique<Recipe>(plan.runtime(), stage)};
}

}  // namespace faro::detail
