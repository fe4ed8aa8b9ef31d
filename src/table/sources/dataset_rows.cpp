// Tables from datasets of tuples, and back.
#include "base/errors.hpp"
#include "dataset/estimates.hpp"
#include "faro/detail/table_rows.hpp"
#include "table/expressions/cast.hpp"
#include "table/operators/operator.hpp"
#include "table/plan/rewrites.hpp"
#include "table/relation.hpp"

namespace faro::detail {
namespace {

void put_cell(const Cell& cell, Column& column, std::size_t row, Arena& arena) {
  std::visit(Overloaded{[&](std::monostate) {
                          visit_slots(column.type->physical(),
                                      [&]<class Slot>(Slot zero) { column.as<Slot>()[row] = zero; });
                          column.set_null(row, arena);
                        },
                        [&](bool value) { column.as<std::uint8_t>()[row] = value ? 1 : 0; },
                        [&](std::uint64_t value) { column.as<Int128>()[row] = value; },
                        [&](std::string_view text) { column.as<std::string_view>()[row] = arena.copy(text); },
                        [&]<class Slot>(Slot value) { column.as<Slot>()[row] = value; }},
             cell);
}

Cell cell_of(const Column& column, std::size_t row) {
  if (!column.is_valid(row)) return {};
  switch (column.type->physical()) {
    case Physical::kByte:
      return column.as<std::uint8_t>()[row] != 0;
    case Physical::kInt64:
      return column.as<std::int64_t>()[row];
    case Physical::kInt128:
      return static_cast<std::uint64_t>(column.as<Int128>()[row]);
    case Physical::kDouble:
      return column.as<double>()[row];
    default:
      return column.as<std::string_view>()[row];
  }
}

class DatasetScan final : public Operator {
 public:
  DatasetScan(TableSourcePtr source, ProducerPtr<CellRow> rows, std::vector<std::size_t> indices)
      : Operator({rows}, {}), source_(std::move(source)), rows_(std::move(rows)), indices_(std::move(indices)) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    Arena arena(task.context.memory);
    std::vector<Column> columns(indices_.size());
    const std::size_t most_rows = batch_rows_for(indices_.size());
    std::size_t count = 0;
    const auto flush = [&] {
      for (Column& column : columns) column.size = count;
      if (count != 0) sink({columns, std::exchange(count, 0)});
      arena.reset();
    };
    rows_->compute(task, partition, [&](const CellRow& cells) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        if (count == 0) columns[column] = Column::make(source_->columns()[indices_[column]].type, most_rows, arena);
        put_cell(cells[indices_[column]], columns[column], count, arena);
      }
      if (++count == most_rows || arena.used_bytes() > 2 * kBatchBytes) flush();
    });
    flush();
  }

  [[nodiscard]] std::string pipeline() const override { return "dataset"; }

 private:
  Layout materialize(Engine& engine, int multiple) override { return rows_->prepare(engine, multiple); }

  const TableSourcePtr source_;
  const ProducerPtr<CellRow> rows_;
  const std::vector<std::size_t> indices_;
};

class DatasetSource final : public TableSource {
 public:
  DatasetSource(ProducerPtr<CellRow> rows, std::vector<SourceColumn> columns)
      : rows_(std::move(rows)), columns_(std::move(columns)) {}

  [[nodiscard]] std::string name() const override { return "dataset"; }
  [[nodiscard]] const std::vector<SourceColumn>& columns() const override { return columns_; }
  /// Nothing is known of a dataset until it runs.
  [[nodiscard]] double rows() const override { return 1e6; }
  [[nodiscard]] bool is_repeatable() const override { return false; }

  [[nodiscard]] OperatorPtr scan(const std::vector<std::size_t>& indices, const Exprs& /*columns*/,
                                 const Exprs& /*filters*/) const override {
    return std::make_shared<DatasetScan>(shared_from_this(), rows_, indices);
  }

 private:
  const ProducerPtr<CellRow> rows_;
  const std::vector<SourceColumn> columns_;
};

class TableCells final : public Producer<CellRow> {
 public:
  TableCells(OperatorPtr root, std::vector<CellKind> kinds, std::vector<std::string> names)
      : Producer({root}, {}), root_(std::move(root)), kinds_(std::move(kinds)), names_(std::move(names)) {}

  void compute(Task& task, int partition, Sink<CellRow> sink) const override {
    std::vector<Cell> cells(kinds_.size());
    root_->compute(task, partition, [&](const Batch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        for (std::size_t column = 0; column < cells.size(); ++column) {
          cells[column] = cell_of(batch.columns[column], row);
          if (cells[column].index() == 0 && !kinds_[column].is_optional)
            fail(kBadData, "the column {} has a null, so it needs a std::optional", names_[column]);
        }
        sink(cells);
      }
    });
  }

 private:
  Layout materialize(Engine& engine, int multiple) override { return root_->prepare(engine, multiple); }

  const OperatorPtr root_;
  const std::vector<CellKind> kinds_;
  const std::vector<std::string> names_;
};

void require_same_width(std::size_t columns, std::size_t elements) {
  if (columns != elements)
    fail(kBadUsage, "the table has {}, but a row has {}", counted(columns, "column"), counted(elements, "element"));
}

}  // namespace

std::shared_ptr<const TableState> table_of_cells(std::shared_ptr<Engine> engine, ProducerPtr<CellRow> rows,
                                                 const std::vector<CellKind>& kinds,
                                                 const std::vector<std::string>& names) {
  require_same_width(names.size(), kinds.size());
  std::vector<SourceColumn> columns;
  columns.reserve(kinds.size());
  for (const CellKind& kind : kinds) columns.push_back({names[columns.size()], type_named(kind.type)});
  const auto source = std::make_shared<const DatasetSource>(std::move(rows), std::move(columns));
  return std::make_shared<const TableState>(TableState{std::move(engine), Relation::of(source, TableFormat::kCsv)});
}

std::pair<std::shared_ptr<Engine>, ProducerPtr<CellRow>> cells_of_table(const TableState& table,
                                                                        const std::vector<CellKind>& kinds) {
  const Relation shown = table.relation.shown();
  require_same_width(shown.columns.size(), kinds.size());
  Exprs values;
  for (const CellKind& kind : kinds) values.push_back(cast(shown.columns[values.size()].column, type_named(kind.type)));
  return {table.engine, std::make_shared<TableCells>(make_operator(optimize(make_project(shown.plan, values))), kinds,
                                                     shown.names())};
}

}  // namespace faro::detail
