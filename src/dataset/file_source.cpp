#include <optional>
#include <type_traits>
#include <utility>

#include "base/checksum.hpp"
#include "dataset/engine.hpp"
#include "dataset/formatted_source.hpp"
#include "faro/detail/sources.hpp"
#include "formats/text/text_rules.hpp"
#include "io/input_files.hpp"
#include "io/record_plan.hpp"

namespace faro::detail {
namespace {

/// A checkpoint stores this, so a member that has its default adds nothing.
std::uint64_t arguments_of(const InputPaths& inputs, const Format& format) {
  // Only the driver reads a list, and a checkpoint compares the files that it names.
  if (!inputs.list.empty()) return 0;
  std::uint64_t hash =
      checksum(0, fmt::format("{} {}{} {} {} {} {}", static_cast<int>(format.kind), format.separator, format.terminator,
                              format.header, format.skip_lines, format.record_bytes, format.comment));
  for (const std::string& path : inputs.paths) hash = checksum(hash, path);
  for (const std::string& prefix : format.other_comments) hash = checksum(hash, "comment", prefix);
  if (format.escape != Format{}.escape) hash = checksum(hash, "escape", {&format.escape, 1});
  if (format.splits_at_blanks) hash = checksum(hash, "blanks");
  return hash;
}

/// Tells a task's steps where a batch lies, for as long as it does.
class InputInUse {
 public:
  InputInUse(Task& task, std::span<const RawRecord> batch) : task_(task) {
    task.input = {batch.front().bytes.data(), batch.back().bytes.data() + batch.back().bytes.size()};
  }
  InputInUse(const InputInUse&) = delete;
  InputInUse& operator=(const InputInUse&) = delete;
  ~InputInUse() { task_.input = {}; }

 private:
  Task& task_;
};

/// Gives lines as strings, or Records.
template <class T>
class FileSource final : public Producer<T>, public FormattedSource {
 public:
  FileSource(InputPaths paths, Format format, ColumnRule rule = ColumnRule::kSame)
      : Producer<T>({}, {Positions::kSparse, true, arguments_of(paths, format)}),
        paths_(std::move(paths)),
        format_(std::move(format)),
        rule_(rule) {}

  void compute(Task& task, int partition, Sink<T> sink) const override {
    if (task.probe == nullptr) return push_all(*plan_->scan(task.context, partition), task, sink);
    Probe& probe = *task.probe;
    std::uint64_t bytes = 0;
    push_all(*plan_->probe(task.context, partition, probe.count), task, [&](Ref<T> record) {
      ++probe.given_records;
      bytes += text_of<T>(record).size() + 1;
      sink(record);
    });
    if (bytes != 0) probe.all_records = plan_->input().split_data_bytes(partition) * probe.given_records / bytes;
  }

  void stabilize_positions() override { plan_->measure(); }

  [[nodiscard]] Format::Kind format_kind() const override { return format_.kind; }

  [[nodiscard]] std::uint64_t least_bytes() const override {
    const bool leaves_lines_out =
        is_tabular(format_) || format_.header || has_comments(format_) || format_.skip_lines != 0;
    return leaves_lines_out || plan_->input().has_whole_file_splits() ? 0 : this->layout().size_bytes();
  }

  [[nodiscard]] const RecordPlan& record_plan() const override { return *plan_; }

  void check_input() const override {
    if (plan_) plan_->input().check_unchanged();
  }

  [[nodiscard]] std::string describe_input(int partition) const override {
    return plan_->input().describe_split(partition);
  }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override {
    plan_.emplace(engine.runtime(), format_).survey(paths_, rule_);
    const InputPlan& input = plan_->input();
    auto partitions = std::make_shared<std::vector<Partition>>();
    for (int split = 0; split < input.split_count(); ++split) {
      partitions->push_back({input.split_data_bytes(split), input.placement(split)});
    }
    return {.partitions = std::move(partitions), .schema = plan_->add_schema(engine.schemas())};
  }

  void push_all(RecordScanner& scanner, Task& task, Sink<T> sink) const {
    Record record;
    RecordAccess::set_schema(record, task.schemas, this->layout().schema);
    RecordAccess::set_origin(record, &scanner);
    for (std::span<const RawRecord> batch = scanner.next(); !batch.empty(); batch = scanner.next()) {
      const InputInUse in_use(task, batch);
      const std::uint64_t first = batch.front().position;
      const std::uint64_t shift = task.wants_stable_positions ? first - plan_->input().stable_position(first) : 0;
      for (const RawRecord& raw : batch) {
        task.position = raw.position - shift;
        try {
          if constexpr (std::is_same_v<T, Record>) {
            RecordAccess::borrow(record, raw.bytes);
            sink(record);
          } else {
            sink(raw.bytes);
          }
        } catch (const BadRecord& error) {
          fail(kBadData, "{}: {}", scanner.describe(raw.bytes), error.what());
        }
      }
    }
  }

  const InputPaths paths_;
  const Format format_;
  const ColumnRule rule_;
  std::optional<RecordPlan> plan_;
};

}  // namespace

ProducerPtr<std::string> read_lines(InputPaths paths) {
  return std::make_shared<FileSource<std::string>>(std::move(paths), Format{.require_text = true});
}

ProducerPtr<Record> read_records(InputPaths paths, const Format& format) {
  check_format(format);
  return std::make_shared<FileSource<Record>>(std::move(paths), format);
}

NodePtr read_records_of_any_columns(InputPaths paths, const Format& format) {
  check_format(format);
  return std::make_shared<FileSource<Record>>(std::move(paths), format, ColumnRule::kAny);
}

std::optional<Format> format_named_by(Engine& engine, const InputPaths& paths) {
  Runtime& runtime = engine.runtime();
  std::string path;
  runtime.run_action(
      "format_named_by", arguments_of(paths, {}),
      [&] { path = runtime.decide("the format", [&] { return path_that_names_format(runtime.files(), paths); }); },
      Runtime::Action::kLookup);
  return Format::named_by(path);
}

}  // namespace faro::detail
