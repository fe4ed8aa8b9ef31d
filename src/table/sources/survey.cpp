// Finds the types of a text input's columns, from all of their values.
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>

#include "faro/detail/actions.hpp"
#include "formats/json/json_syntax.hpp"
#include "net/message.hpp"
#include "table/sources/text_files.hpp"

namespace faro::detail {
namespace {

using NeedsType = std::function<bool(std::string_view)>;

/// The first look reads so many records, or bytes.
constexpr std::uint64_t kSampleRecords = 4096;
constexpr std::uint64_t kSampleBytes = kMiB;

[[noreturn]] void refuse_many_members(const TextFiles& files) {
  fail(kBadData, "the lines of {} have over {} different members between them, which are too many for columns",
       files.name, kMostColumns);
}

/// Adds records to a survey. For one task.
class Surveyor {
 public:
  Surveyor(Task& task, const TextFiles& files, const NeedsType& needs_type, bool takes_sample)
      : task_(task), files_(files), needs_type_(needs_type), takes_sample_(takes_sample) {}

  Survey read(RecordScanner& scanner) {
    survey_.is_whole = true;
    files_.is_json() ? read_json(scanner) : read_fields(scanner);
    return std::move(survey_);
  }

 private:
  /// Returns whether the record is to be looked at.
  bool count(const RawRecord& record) {
    survey_.is_whole = !takes_sample_ || (survey_.records < kSampleRecords && survey_.record_bytes < kSampleBytes);
    if (!survey_.is_whole) return false;
    ++survey_.records;
    survey_.record_bytes += record.bytes.size() + 1;
    return true;
  }

  void read_fields(RecordScanner& scanner) {
    std::vector<std::string> names;
    std::ranges::copy_if(files_.column_names(), std::back_inserter(names), needs_type_);
    std::vector<Shape> shapes(names.size());
    Arena arena(task_.context.memory);
    FieldBatcher(task_, files_, names, batch_rows_for(names.size()))
        .scan(scanner, arena, [&](const FieldBatcher::Found& found) {
          std::size_t rows = 0;
          while (rows < found.records.size() && count(found.records[rows])) ++rows;
          for (std::size_t column = 0; column < shapes.size(); ++column) {
            for (const std::string_view field : std::span(found.fields[column], rows))
              shapes[column].add_field(field, files_.rules);
          }
          return survey_.is_whole;
        });
    for (std::size_t column = 0, guess = 0; column < shapes.size(); ++column)
      survey_.columns.member(names[column], 0, column, guess) = std::move(shapes[column]);
  }

  void read_json(RecordScanner& scanner) {
    for (std::span<const RawRecord> records = scanner.next(); !records.empty(); records = scanner.next()) {
      for (const RawRecord& record : records) {
        if (!count(record)) return;
        try {
          add_object(record);
        } catch (const BadRecord& error) {
          files_.reject(task_, scanner, record.bytes, error);
        }
      }
    }
  }

  void add_object(const RawRecord& record) {
    // The start of a line that is skipped must leave no trace.
    if (JsonScanner whole(record.bytes); files_.bad_records.are_skipped) {
      whole.take_value();
      whole.expect_end();
    }
    JsonScanner json(record.bytes);
    require_json_object(json, record.bytes);
    std::size_t next = 0;
    json.take_children([&](std::string_view quoted) {
      const std::string_view name = json_string_value(quoted, room_);
      Shape& shape = survey_.columns.member(name, record.position,
                                            static_cast<std::uint64_t>(quoted.data() - record.bytes.data()), next);
      if (next > is_needed_.size()) is_needed_.push_back(needs_type_(name));
      if (next > kMostColumns) refuse_many_members(files_);
      is_needed_[next - 1] ? shape.add_json(json, files_.rules, record.bytes.data(), record.position)
                           : static_cast<void>(json.take_value());
    });
    json.expect_end();
  }

  Task& task_;
  const TextFiles& files_;
  const NeedsType& needs_type_;
  const bool takes_sample_;
  Survey survey_;
  std::vector<bool> is_needed_;
  std::string room_;
};

/// Collective, inside an action.
Survey run_survey(Engine& engine, const TextFiles& files, const NeedsType& needs_type, bool takes_sample) {
  const auto run = [&](TaskContext& context) {
    Task task{context, &engine.schemas()};
    const Uncounted uncounted(task);
    const std::unique_ptr<RecordScanner> scanner =
        takes_sample ? files.plan().scan_all(context) : files.plan().scan(context, context.id.partition);
    return TaskOutput{{}, encode(Surveyor(task, files, needs_type, takes_sample).read(*scanner))};
  };
  Survey all{.is_whole = true};
  const auto take_report = [&](TaskReport& report) {
    const auto part = decode<Survey>(std::move(report.output.result));
    all.columns.merge(part.columns, std::numeric_limits<std::size_t>::max());
    if (files.is_json() && all.columns.member_count() > kMostColumns) refuse_many_members(files);
    all.records += part.records;
    all.record_bytes += part.record_bytes;
    all.is_whole = all.is_whole && part.is_whole;
  };
  const Layout& layout = files.node->layout();
  const Stage stage{.name = takes_sample ? "sample types" : "find types",
                    .tasks = takes_sample ? 1 : layout.count(),
                    .run = run,
                    .place = takes_sample ? nullptr : placements_of(layout),
                    .on_report = take_report,
                    .runs_when_dry = true,
                    .runs_user_code = false};
  return decode<Survey>(engine.runtime().run_stage(stage, [&] { return encode(all); }));
}

}  // namespace

Survey survey_columns(Engine& engine, const TextFiles& files, const NeedsType& needs_type) {
  Survey survey;
  if (!files.is_json() && files.column_names().empty()) return survey;
  const auto look = [&] {
    survey = run_survey(engine, files, needs_type, true);
    const auto is_settled = [](const auto& column) { return column.second->is_text(); };
    if (survey.is_whole || engine.runtime().config().dry_run) return;
    if (files.is_json() || !std::ranges::all_of(survey.columns.members(), is_settled))
      survey = run_survey(engine, files, needs_type, false);
  };
  engine.runtime().run_action("find types", files.node->fingerprint(), look, Runtime::Action::kLookup);
  return survey;
}

}  // namespace faro::detail
