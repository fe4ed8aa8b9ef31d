// The operator that reads Parquet files.
#include <numeric>

#include "dataset/estimates.hpp"
#include "io/unchanged.hpp"
#include "table/expressions/cast.hpp"
#include "table/expressions/evaluator.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/pruning.hpp"
#include "table/operators/operator.hpp"
#include "table/sources/parquet_files.hpp"

namespace faro::detail {
namespace {

/// What a scan is asked for, as TableSource::scan() has it.
struct ScanRequest {
  std::shared_ptr<const ParquetFiles> table;
  std::vector<std::size_t> indices;
  Exprs columns;
  Exprs filters;
};

/// Reads the row groups of one file as the table's columns. For one task.
class FileScan {
 public:
  /// A row's position is its number plus `position_shift`.
  FileScan(Task& task, const ScanRequest& request, const InputFile& listed, std::int64_t position_shift)
      : task_(task),
        file_(open_unchanged(request.table->runtime(), listed)),
        reader_(task.context.memory, *file_, listed.path),
        arena_(task.context.memory) {
    const ParquetFiles& table = *request.table;
    const std::vector<std::optional<std::size_t>> matches = table.match_columns(reader_);
    const Expr number = new_column("number", kBigintType);
    Exprs values;
    for (const std::size_t index : request.indices) {
      const DataType& type = table.columns()[index].type;
      if (const std::optional<std::size_t> match = matches[index]) {
        wanted_.push_back(*match);
        stored_.push_back(new_column(table.columns()[index].name, reader_.schema().columns[*match].type));
      }
      values.push_back(matches[index]                    ? cast(stored_.back(), type)
                       : index == table.filename_index() ? text_constant(listed.path)
                       : index == table.number_index()   ? number
                       : index == table.position_index() ? call("+", {number, integer_constant(position_shift)})
                                                         : null_constant(type));
    }
    filters_ = Substitution(request.columns, values)(request.filters);
    evaluator_.emplace(task.context.memory, stored_ + Exprs{number}, std::move(values));
  }

  /// `first_number` is that of the group's first row. With a `stride` above 1, it gives a sample.
  void read(const ParquetFiles::RowGroup& listed, ByteRange rows, std::uint64_t first_number, std::uint64_t stride,
            const BatchSink& sink) {
    const parquet::RowGroup group = reader_.row_group_at(listed.place);
    if (!may_match(group, listed.has_type_order)) return;
    std::uint64_t next = first_number + rows.begin;
    reader_.read(task_.context, group, wanted_, rows.begin, rows.end, [&](const Batch& stored) {
      arena_.reset();
      const Column numbers = Column::make(kBigintType, stored.rows, arena_);
      const std::uint64_t first = std::exchange(next, next + stored.rows);
      std::iota(numbers.as<std::uint64_t>(), numbers.as<std::uint64_t>() + stored.rows, first);
      Batch batch = side_by_side(stored, {{&numbers, 1}, stored.rows}, arena_);
      if (stride != 1) batch = sample(batch, first, stride);
      if (task_.probe != nullptr) task_.probe->given_records += batch.rows;
      if (task_.probe == nullptr) count_input(task_, batch.rows);
      if (batch.rows != 0) evaluator_->project(batch, sink);
    });
  }

 private:
  [[nodiscard]] bool may_match(const parquet::RowGroup& group, bool has_type_order) const {
    const RangeOf range_of = [&](const Expr& column) -> ValueRange {
      const std::size_t index = index_of(stored_, column);
      if (index == stored_.size() || column->type.is_nested()) return {};
      const std::size_t leaf = reader_.schema().columns[wanted_[index]].first_leaf;
      Arena arena;
      const parquet::ChunkFacts facts =
          facts_of(reader_.schema().leaves[leaf], group.columns[leaf].meta_data, has_type_order, arena);
      if (!facts.bounds) return {facts.may_have_nulls, facts.may_have_values};
      return {facts.may_have_nulls, facts.may_have_values, constant_at(*facts.bounds, 0),
              constant_at(*facts.bounds, 1)};
    };
    return std::ranges::all_of(filters_, [&](const Expr& filter) { return may_hold(filter, range_of); });
  }

  /// The rows are chosen by a hash, so that no period of the data can spoil the sample.
  [[nodiscard]] Batch sample(const Batch& batch, std::uint64_t first_number, std::uint64_t stride) {
    auto* const rows = arena_.allocate<std::uint32_t>(batch.rows);
    const std::uint64_t highest = std::numeric_limits<std::uint64_t>::max() / stride;
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < batch.rows; ++row) {
      if (mix(first_number + row) <= highest) rows[count++] = row;
    }
    return take(batch, {rows, count}, arena_);
  }

  Task& task_;
  const std::unique_ptr<File> file_;
  parquet::FileReader reader_;
  Arena arena_;
  /// The file's columns that are read, and an expression for each.
  std::vector<std::size_t> wanted_;
  Exprs stored_;
  /// In terms of those, and of what is constant in the file.
  Exprs filters_;
  std::optional<Evaluator> evaluator_;
};

/// Each partition is a run of row groups, or a slice of a large one.
class ParquetScan final : public Operator {
 public:
  explicit ParquetScan(ScanRequest request)
      : Operator({}, {.can_probe = true, .arguments = mix(request.table->fingerprint(), request.indices.size())}),
        request_(std::move(request)),
        table_(*request_.table) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    // A sample decodes whole row groups, since their rows may be in order, but only one in so many.
    constexpr std::size_t kSampledGroups = 4;
    const Split& split = splits_[static_cast<std::size_t>(partition)];
    const std::size_t step = task.probe != nullptr ? kSampledGroups : 1;
    std::uint64_t stride = 1;
    if (task.probe != nullptr) {
      task.probe->all_records = split.numbers.size();
      const std::size_t groups = split.end_group - split.first_group;
      stride += split.numbers.size() / groups * divide_up(groups, step) / std::max<std::size_t>(task.probe->count, 1);
    }
    const auto position_shift =
        (std::int64_t{partition} << kRowNumberBits) - static_cast<std::int64_t>(split.numbers.begin);
    FileList::Cursor listed(table_.files());
    std::optional<FileScan> scan;
    std::optional<std::uint32_t> open_file;
    std::uint64_t next = split.first_group_number;
    for (std::size_t index = split.first_group; index != split.end_group; ++index) {
      const ParquetFiles::RowGroup& group = table_.row_groups()[index];
      const std::uint64_t first = std::exchange(next, next + group.rows);
      if ((index - split.first_group) % step != 0) continue;
      if (std::exchange(open_file, group.file) != group.file)
        scan.emplace(task, request_, listed.at(group.file), position_shift);
      const ByteRange rows{std::max(split.numbers.begin, first) - first, std::min(split.numbers.end, next) - first};
      scan->read(group, rows, first, stride, sink);
    }
  }

  [[nodiscard]] std::string pipeline() const override { return "scan " + table_.name(); }

  [[nodiscard]] std::string describe_input(int partition) const override {
    const std::size_t group = splits_[static_cast<std::size_t>(partition)].first_group;
    return FileList::Cursor(table_.files()).at(table_.row_groups()[group].file).path;
  }

  void check_input() const override {
    table_.files().for_each(
        [&](std::size_t, const InputFile& file) { static_cast<void>(open_unchanged(table_.runtime(), file)); });
  }

 private:
  struct Split {
    std::size_t first_group = 0;
    std::size_t end_group = 0;
    /// Of the first group's first row, and of the split's own rows.
    std::uint64_t first_group_number = 0;
    ByteRange numbers;
  };

  /// A slice has to pass over the rows before it, so a group has no more slices than can run at once.
  void cut_splits(std::uint64_t split_rows, std::uint64_t most_slices) {
    splits_.clear();
    std::uint64_t number = 0;
    bool is_open = false;
    for (std::size_t group = 0; group < table_.row_groups().size(); ++group) {
      const std::uint64_t rows = table_.row_groups()[group].rows;
      const std::uint64_t slices = std::clamp<std::uint64_t>(rows / split_rows, 1, most_slices);
      if (is_open && splits_.back().numbers.size() + rows / 2 <= split_rows && slices == 1) {
        ++splits_.back().end_group;
        splits_.back().numbers.end += rows;
      } else {
        for (std::uint64_t slice = 0; slice < slices; ++slice)
          splits_.push_back(
              {group, group + 1, number, {number + rows * slice / slices, number + rows * (slice + 1) / slices}});
      }
      is_open = slices == 1;
      number += rows;
    }
  }

  Layout materialize(Engine& engine, int /*multiple*/) override {
    Runtime& runtime = engine.runtime();
    double row_bytes = kBytesPerRecord;
    for (const std::size_t index : request_.indices) row_bytes += table_.columns()[index].mean_bytes;
    // Positions name partitions, so all scans that have them are split alike.
    double weight = row_bytes;
    if (std::ranges::count(request_.indices, table_.position_index()) != 0) {
      weight = kBytesPerRecord;
      for (const SourceColumn& column : table_.columns()) weight += column.is_hidden ? 0 : column.mean_bytes;
    }
    const auto as_size = [](double bytes) { return static_cast<std::uint64_t>(std::min(bytes, 0x1p56)); };
    const auto split_bytes = static_cast<double>(runtime.sizing().split_bytes(as_size(table_.rows() * weight)));
    const std::uint64_t split_rows = runtime.plan_number("the rows of a split", as_size(split_bytes / weight));
    const std::uint64_t most_slices =
        runtime.plan_number("the slices of a row group", static_cast<std::uint64_t>(runtime.cluster().total_threads()));
    cut_splits(std::max<std::uint64_t>(split_rows, 1), most_slices);
    if (splits_.size() > std::size_t{kMaxPartitions})
      fail(kBadUsage, "input.split_size gives {} splits, and the most is {}", splits_.size(), kMaxPartitions);
    auto partitions = std::make_shared<std::vector<Partition>>();
    for (const Split& split : splits_)
      partitions->push_back({as_size(static_cast<double>(split.numbers.size()) * row_bytes)});
    return {.partitions = std::move(partitions)};
  }

  const ScanRequest request_;
  const ParquetFiles& table_;
  std::vector<Split> splits_;
};

}  // namespace

OperatorPtr ParquetFiles::scan(const std::vector<std::size_t>& indices, const Exprs& columns,
                               const Exprs& filters) const {
  return std::make_shared<ParquetScan>(
      ScanRequest{std::static_pointer_cast<const ParquetFiles>(shared_from_this()), indices, columns, filters});
}

}  // namespace faro::detail
