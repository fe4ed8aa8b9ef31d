#include "io/file_heads.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "formats/text/column_order.hpp"
#include "io/buffered_writer.hpp"
#include "io/head_reader.hpp"
#include "scheduler/broadcast.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kFilesPerTask = 512;
constexpr std::size_t kBodiesPerMessage = 32768;
/// Every rank holds the headers and their names on the heap, inside the reserve.
constexpr std::uint64_t kCapPerHeaderByte = 32;

/// A line that names the columns, and the first file that has it.
struct NamesLine {
  std::string text;
  std::size_t file = 0;
  char separator = 0;
  std::size_t columns = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& text& file& separator& columns;
  }
};

/// What the tops of a run of files come to. A checkpoint stores this.
struct HeadRun {
  std::vector<FileBody> bodies;
  /// Each different header once.
  std::vector<NamesLine> headers;
  NamesLine names_comment;
  /// Of the first file that has a header or a record, whose line is not kept.
  NamesLine first;
  bool has_first = false;
  bool has_crlf = false;
  std::vector<std::string> first_lines;
  std::uint64_t comment_bytes = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& bodies& headers& names_comment& first& has_first& has_crlf& first_lines& comment_bytes;
  }
};

std::vector<std::string> names_in(Format format, const NamesLine& line) {
  format.separator = line.separator;
  return Schema(std::move(format), {line.text}).names();
}

/// Compares what the files of a source say of their columns.
class ColumnCheck {
 public:
  ColumnCheck(const InputPlan& plan, const Format& format, ColumnRule rule)
      : plan_(plan), format_(format), rule_(rule) {}

  /// Returns the header's number in the run.
  std::uint32_t add_header(HeadRun& run, NamesLine header) const {
    const auto known = std::ranges::find_if(run.headers, [&](const NamesLine& line) {
      return line.text == header.text && line.separator == header.separator;
    });
    if (known != run.headers.end()) return static_cast<std::uint32_t>(known - run.headers.begin());
    require_room(run, header);
    if (!run.headers.empty()) static_cast<void>(order_of(run.headers.front(), header));
    run.headers.push_back(std::move(header));
    return static_cast<std::uint32_t>(run.headers.size() - 1);
  }

  void add_names_comment(HeadRun& run, NamesLine comment) const {
    if (run.names_comment.text.empty()) {
      run.names_comment = std::move(comment);
    } else if (!comment.text.empty() && !format_.header && comment.text != run.names_comment.text) {
      for (NamesLine* line : {&run.names_comment, &comment}) {
        line->columns = static_cast<std::size_t>(std::ranges::count(line->text, line->separator)) + 1;
        require_room({}, *line);
      }
      if (names_in(format_, run.names_comment) != names_in(format_, comment)) {
        refuse_difference("the comments that name the columns differ", run.names_comment, comment);
      }
    }
  }

  /// As FileHeader::order. Throws Error unless the two name the same columns.
  [[nodiscard]] std::vector<std::uint32_t> order_of(const NamesLine& first, const NamesLine& other) const {
    if (first.separator != other.separator) {
      fail(kBadData, "the headers differ: {} separates those of {}, but {} those of {}", excerpt({&first.separator, 1}),
           plan_.name_of(first.file), excerpt({&other.separator, 1}), plan_.name_of(other.file));
    }
    if (rule_ == ColumnRule::kAny) return {};
    std::optional<std::vector<std::uint32_t>> order = match_columns(names_in(format_, first), names_in(format_, other));
    if (!order) refuse_difference("the headers differ", first, other);
    return std::ranges::is_sorted(*order) ? std::vector<std::uint32_t>() : std::move(*order);
  }

 private:
  void require_room(const HeadRun& run, const NamesLine& header) const {
    std::uint64_t bytes = header.text.size() + header.columns * sizeof(std::string);
    for (const NamesLine& known : run.headers) bytes += known.text.size() + known.columns * sizeof(std::uint32_t);
    if (kCapPerHeaderByte * bytes <= plan_.runtime().cluster().cap_bytes()) return;
    fail(kOutOfMemory, "{}: the header is {} long, with {} columns{}: try --memory {}", plan_.name_of(header.file),
         describe_size(header.text.size()), header.columns,
         run.headers.empty()
             ? ""
             : fmt::format(", and other files write it in {}", counted(run.headers.size(), "other way")),
         memory_option(kCapPerHeaderByte * bytes));
  }

  [[noreturn]] void refuse_difference(std::string_view what, const NamesLine& first, const NamesLine& other) const {
    const std::vector<std::string> expected = names_in(format_, first);
    const std::vector<std::string> found = names_in(format_, other);
    const auto [wanted, got] = std::ranges::mismatch(expected, found);
    fail(kBadData, "{}: column {} is {} in {}, but {} in {}", what, wanted - expected.begin() + 1,
         wanted != expected.end() ? excerpt(*wanted) : "missing", plan_.name_of(first.file),
         got != found.end() ? excerpt(*got) : "missing", plan_.name_of(other.file));
  }

  const InputPlan& plan_;
  const Format& format_;
  const ColumnRule rule_;
};

/// The first run's map output is the comments of its first file that is not empty.
TaskOutput read_run(TaskContext& task, const InputPlan& plan, const Format& format, ColumnRule rule,
                    const ShuffleFiles& spool) {
  ByteSpoolWriter spooled(task, spool, Codec::kNone);
  BufferedWriter comments(task, kFrameBytes, [&](std::string_view bytes) { spooled.write(bytes); });
  HeadReader reader(task, plan, format);
  const ColumnCheck check(plan, format, rule);
  HeadRun run;
  const std::size_t first = static_cast<std::size_t>(task.id.partition) * kFilesPerTask;
  bool wants_comments = first == 0;
  for (std::size_t file = first; file < std::min(first + kFilesPerTask, plan.files().size()); ++file) {
    FileTop top = reader.read(file, wants_comments ? &comments : nullptr, run.first_lines.empty());
    task.metrics.empty_rows_skipped += top.empty_rows;
    task.metrics.comments_skipped += wants_comments ? 0 : top.comments;
    wants_comments = wants_comments && top.is_empty;
    check.add_names_comment(run, {std::move(top.names_comment), file, top.separator});
    if (!top.header.empty())
      top.body.header = check.add_header(run, {std::move(top.header), file, top.separator, top.columns});
    run.bodies.push_back(top.body);
    if (run.first_lines.empty()) run.first_lines = std::move(top.first_lines);
    if (!top.has_header_or_record || std::exchange(run.has_first, true)) continue;
    run.first = {"", file, top.separator, top.columns};
    run.has_crlf = top.body.has_crlf;
  }
  comments.flush();
  TaskOutput output = spooled.commit();
  run.comment_bytes = ByteSpoolWriter::size_in(output);
  return {std::move(output.status), encode(run)};
}

/// Joins the runs on the driver as they come, in order, so that only those that are early are held.
class RunJoiner {
 public:
  RunJoiner(const ColumnCheck& check, std::vector<FileBody>& bodies) : check_(check), bodies_(bodies) {}

  void add(int number, std::string encoded) {
    early_.emplace(number, std::move(encoded));
    while (auto next = early_.extract(joined_)) {
      append(decode<HeadRun>(std::move(next.mapped())));
      ++joined_;
    }
  }

  /// Without its bodies.
  [[nodiscard]] const HeadRun& all() const { return all_; }

 private:
  void append(HeadRun run) {
    std::vector<std::uint32_t> numbers;
    for (NamesLine& header : run.headers) numbers.push_back(check_.add_header(all_, std::move(header)));
    for (FileBody body : run.bodies) {
      if (!numbers.empty()) body.header = numbers[body.header];
      bodies_.push_back(body);
    }
    check_.add_names_comment(all_, std::move(run.names_comment));
    all_.comment_bytes += run.comment_bytes;
    if (all_.first_lines.empty()) all_.first_lines = std::move(run.first_lines);
    if (!run.has_first || std::exchange(all_.has_first, true)) return;
    all_.first = run.first;
    all_.has_crlf = run.has_crlf;
  }

  const ColumnCheck& check_;
  std::vector<FileBody>& bodies_;
  HeadRun all_;
  std::map<int, std::string> early_;
  int joined_ = 0;
};

}  // namespace

void read_file_heads(const InputPlan& plan, const Format& format, ColumnRule rule, FileHeads& heads) {
  Runtime& runtime = plan.runtime();
  heads.separator = format.separator;
  if (!is_tabular(format) && !format.header && !has_comments(format) && format.skip_lines == 0) {
    for (std::size_t file = 0; file < plan.files().size(); ++file)
      heads.head.has_records |= plan.file_range(file).size() != 0;
    return;
  }
  heads.memory.resize(plan.files().size() * sizeof(FileBody));
  heads.bodies.reserve(plan.files().size());
  auto comments = std::make_shared<SpooledBytes>(runtime);
  const ColumnCheck check(plan, format, rule);
  RunJoiner joiner(check, heads.bodies);
  const Stage stage{
      .name = "read headers",
      .tasks = static_cast<int>(divide_up(plan.files().size(), kFilesPerTask)),
      .run = [&plan, format, rule,
              comments](TaskContext& task) { return read_run(task, plan, format, rule, comments->spool); },
      .shuffle = comments->spool.id(),
      .on_report = [&](TaskReport& report) { joiner.add(report.id.partition, std::move(report.output.result)); },
      .saved_as = fmt::format("the headers in shuffle {}", comments->spool.id()),
      .runs_when_dry = true,
      .runs_user_code = false};
  auto all = decode<HeadRun>(runtime.run_stage(stage, [&] { return encode(joiner.all()); }));
  broadcast(runtime, "the headers", heads.bodies, kBodiesPerMessage);

  for (const NamesLine& header : all.headers) {
    const bool is_first = heads.headers.empty();
    heads.headers.push_back(
        {header.text, is_first ? std::vector<std::uint32_t>() : check.order_of(all.headers.front(), header)});
  }
  heads.head = {.columns = all.first.columns,
                .has_crlf = all.has_crlf,
                .has_records = all.has_first,
                .first_lines = std::move(all.first_lines),
                .has_names_in_comment = !all.headers.empty() && !all.names_comment.text.empty()};
  if (all.has_first) heads.separator = all.first.separator;
  if (!all.headers.empty()) heads.head.header = std::move(all.headers.front().text);
  if (heads.head.has_names_in_comment && runtime.is_driver()) {
    runtime.log().write(LogLevel::kWarning,
                        "{}: {} is taken for the header, and is no row, though the comment above it, {}, seems to name "
                        "the columns. If it does, leave out --header or --comment",
                        plan.name_of(all.names_comment.file), excerpt(*heads.head.header),
                        excerpt(all.names_comment.text));
  }
  comments->size_bytes = all.comment_bytes;
  if (all.comment_bytes == 0) return;
  heads.comments = std::move(comments);
  heads.lineage = std::make_unique<Lineage>(runtime, stage);
}

}  // namespace faro::detail
