#include "table/sources/text_source.hpp"

#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "dataset/estimates.hpp"
#include "formats/text/text_rules.hpp"
#include "table/operators/operator.hpp"

namespace faro::detail {
namespace {

using Extra = TextSource::Extra;

/// From what is on the disk, since other estimates depend on how the files are split.
double estimate_text_bytes(const InputPlan& input) {
  constexpr double kCompressionRatio = 4;
  double bytes = 0;
  input.files().for_each([&](std::size_t index, const InputFile& file) {
    const bool is_stream = file.kind == InputFile::Kind::kStream;
    bytes += static_cast<double>(is_stream ? input.file_range(index).size() : file.stored_bytes) *
             (is_stream || file.kind == InputFile::Kind::kPlain ? 1 : kCompressionRatio);
  });
  return bytes;
}

std::size_t count_leaves(const DataType& type) {
  std::size_t leaves = 1;
  for (const Member& member : type.members()) leaves += count_leaves(member.type);
  return leaves;
}

/// Makes the batches of one scan. For one task.
class TextBatcher {
 public:
  TextBatcher(Task& task, int partition, const TextSource& source, const std::vector<std::size_t>& indices,
              const RecordScanner& scanner)
      : task_(task),
        partition_(static_cast<std::uint64_t>(partition)),
        source_(source),
        files_(source.files()),
        indices_(indices),
        scanner_(scanner),
        names_(files_.plan().input().files()) {}

  /// The fields that were found are those of the first of the indices, in turn.
  Batch make(const FieldBatcher::Found& found, Arena& arena) {
    const std::size_t rows = found.records.size();
    const std::span columns(arena.allocate<Column>(indices_.size()), indices_.size());
    is_bad_ = nullptr;
    for (std::size_t column = 0; column < indices_.size(); ++column) {
      const SourceColumn& wanted = source_.columns()[indices_[column]];
      if (column >= found.fields.size()) {
        columns[column] = Column::make(wanted.type, rows, arena);
        fill_extra(static_cast<Extra>(indices_[column] - source_.index_of(Extra::kFilename)), found, columns[column]);
        continue;
      }
      columns[column] = (files_.is_json() ? read_json_values : read_fields)(
          {found.fields[column], rows}, wanted.type, files_.rules, arena, [&](std::size_t row, std::string_view text) {
            if (is_bad_ == nullptr) is_bad_ = arena.allocate_zeros<bool>(rows);
            if (!std::exchange(is_bad_[row], true)) reject(found.records[row], wanted, text);
          });
    }
    if (is_bad_ == nullptr) return {columns, rows};
    auto* const good = arena.allocate<std::uint32_t>(rows);
    const std::uint32_t* const end =
        std::ranges::remove_copy_if(row_range(0, rows, arena), good, [&](std::uint32_t row) {
          return is_bad_[row];
        }).out;
    return take({columns, rows}, {good, end}, arena);
  }

 private:
  void reject(const RawRecord& record, const SourceColumn& column, std::string_view text) const {
    const BadValue error(
        fmt::format("{} is {}, which is not of the type {}: if it stands for a missing value, give --null {}",
                    column.name, excerpt(text), column.type.name(), excerpt(text)),
        false);
    files_.reject(task_, scanner_, record.bytes, error);
  }

  void fill_extra(Extra extra, const FieldBatcher::Found& found, const Column& column) {
    const std::span<const RawRecord> records = found.records;
    const InputPlan& input = files_.plan().input();
    const std::uint64_t first = records.front().position;
    if (extra == Extra::kFilename) {
      std::fill_n(column.as<std::string_view>(), records.size(), names_.at(input.file_at(first)).path);
    } else if (extra == Extra::kRecord) {
      std::ranges::transform(records, column.as<std::string_view>(), &RawRecord::bytes);
    } else if (extra == Extra::kLine) {
      std::ranges::transform(
          records, column.as<std::string_view>(),
          [&format = files_.format()](const RawRecord& record) { return without_cr(format, record.bytes); });
    } else if (extra == Extra::kPosition) {
      std::transform(found.numbers, found.numbers + records.size(), column.as<std::uint64_t>(),
                     [this](std::uint64_t number) { return partition_ << kRowNumberBits | number; });
    } else {
      const std::uint64_t shift = first - input.stable_position(first);
      std::ranges::transform(records, column.as<std::uint64_t>(),
                             [shift](const RawRecord& record) { return record.position - shift; });
    }
  }

  Task& task_;
  const std::uint64_t partition_;
  const TextSource& source_;
  const TextFiles& files_;
  const std::vector<std::size_t>& indices_;
  const RecordScanner& scanner_;
  FileList::Cursor names_;
  /// For each row of the batch, once one has a field that is not of its type.
  bool* is_bad_ = nullptr;
};

class TextScan final : public Operator {
 public:
  /// `indices` ascend.
  TextScan(std::shared_ptr<const TextSource> source, std::vector<std::size_t> indices)
      : Operator({source->files().node}, {.can_probe = true, .keeps_records = !source->checks_records()}),
        source_(std::move(source)),
        indices_(std::move(indices)) {
    for (const std::size_t index : indices_) {
      const SourceColumn& column = source_->columns()[index];
      if (!column.is_hidden) names_.push_back(column.name);
      leaves_ += count_leaves(column.type);
    }
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const RecordPlan& plan = source_->files().plan();
    const std::unique_ptr<RecordScanner> scanner = task.probe != nullptr
                                                       ? plan.probe(task.context, partition, task.probe->count)
                                                       : plan.scan(task.context, partition);
    task.origin = scanner.get();
    TextBatcher batcher(task, partition, *source_, indices_, *scanner);
    Arena arena(task.context.memory);
    std::uint64_t probed_bytes = 0;
    const auto push = [&](const FieldBatcher::Found& found) {
      for (std::size_t row = 0; task.probe != nullptr && row < found.records.size(); ++row, ++task.probe->given_records)
        probed_bytes += found.records[row].bytes.size() + 1;
      if (const Batch batch = batcher.make(found, arena); batch.rows != 0) sink(batch);
      return true;
    };
    FieldBatcher(task, source_->files(), names_, batch_rows_for(leaves_), source_->checks_records())
        .scan(*scanner, arena, push);
    task.origin = nullptr;
    if (probed_bytes != 0)
      task.probe->all_records = plan.input().split_data_bytes(partition) * task.probe->given_records / probed_bytes;
  }

  [[nodiscard]] std::string pipeline() const override { return "scan " + source_->name(); }

 private:
  [[nodiscard]] bool reads(Extra extra) const { return std::ranges::count(indices_, source_->index_of(extra)) != 0; }

  Layout materialize(Engine& engine, int /*multiple*/) override {
    Layout layout = source_->files().node->prepare(engine);
    if (reads(Extra::kStablePosition)) source_->files().node->stabilize_positions();
    if (reads(Extra::kRecord)) return layout;
    double row_bytes = kBytesPerRecord;
    for (const std::size_t index : indices_) row_bytes += source_->columns()[index].mean_bytes;
    auto partitions = std::make_shared<std::vector<Partition>>(*layout.partitions);
    for (Partition& partition : *partitions)
      partition.size_bytes = static_cast<std::uint64_t>(static_cast<double>(partition.size_bytes) * row_bytes /
                                                        source_->mean_record_bytes());
    layout.partitions = std::move(partitions);
    return layout;
  }

  const std::shared_ptr<const TextSource> source_;
  const std::vector<std::size_t> indices_;
  /// Of those that are the files' own.
  std::vector<std::string> names_;
  std::size_t leaves_ = 0;
};

}  // namespace

TextSource::TextSource(Engine& engine, std::shared_ptr<const TextFiles> files,
                       const std::function<bool(std::string_view)>& is_used, const FixedTypes& types)
    : files_(std::move(files)), checks_records_(files_->is_json() || !files_->column_names().empty()) {
  const Survey survey = survey_columns(
      engine, *files_, [&](std::string_view name) { return is_used(name) && !types.contains(in_lower_case(name)); });
  const auto records = static_cast<double>(std::max<std::uint64_t>(survey.records, 1));
  if (survey.records != 0) mean_record_bytes_ = static_cast<double>(survey.record_bytes) / records;
  rows_ = survey.is_whole ? records : estimate_text_bytes(files_->plan().input()) / mean_record_bytes_;

  std::unordered_map<std::string, const Shape*> shapes;
  std::vector<std::string> names = files_->column_names();
  for (const auto& [name, shape] : survey.columns.members()) {
    shapes.emplace(name, shape);
    if (files_->is_json()) names.push_back(name);
  }
  for (const std::string& name : names) {
    SourceColumn& column = columns_.emplace_back(SourceColumn{name});
    if (const auto fixed = types.find(in_lower_case(name)); fixed != types.end()) {
      column.type = fixed->second;
    } else if (const auto found = shapes.find(name); found != shapes.end()) {
      column.type = found->second->type();
      column.most_distinct = found->second->most_distinct();
      if (!column.type.has_fixed_size())
        column.mean_bytes = 1 + static_cast<double>(found->second->size_bytes()) / records;
    }
  }
  add_extras();
}

TextSource::TextSource(std::shared_ptr<const TextFiles> files) : files_(std::move(files)) {
  rows_ = estimate_text_bytes(files_->plan().input()) / mean_record_bytes_;
  add_extras();
}

void TextSource::add_extras() {
  columns_.push_back({.name = "filename", .type = kTextType, .is_hidden = true, .mean_bytes = 32});
  columns_.push_back({.name = "line", .type = kTextType, .is_hidden = true, .mean_bytes = mean_record_bytes_});
  columns_.push_back(
      {.name = "(record)", .type = kBytesType, .is_hidden = true, .mean_bytes = mean_record_bytes_, .is_raw = true});
  columns_.push_back({"(position)", kBigintType, true});
  columns_.push_back({"(stable position)", kBigintType, true});
}

OperatorPtr TextSource::scan(const std::vector<std::size_t>& indices, const Exprs& /*columns*/,
                             const Exprs& /*filters*/) const {
  return std::make_shared<TextScan>(std::static_pointer_cast<const TextSource>(shared_from_this()), indices);
}

}  // namespace faro::detail
