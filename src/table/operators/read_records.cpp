#include "table/operators/derived_row.hpp"
#include "table/operators/operator.hpp"

namespace faro::detail {
namespace {

class ReadOperator final : public NarrowOperator {
 public:
  ReadOperator(const Plan& plan, OperatorPtr input)
      : NarrowOperator(plan, std::move(input), ""), read_(*plan->as<step::ReadRecords>()) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const std::size_t record_column = ColumnSet(input_columns()).index_of(*read_.record);
    ColumnPicker picker(input_columns() + read_.columns, plan().columns);
    Arena arena(task.context.memory);
    Record record;
    RecordAccess::set_schema(record, task.schemas, layout().schema);
    input()->compute(task, partition, [&](const Batch& batch) {
      RecordAccess::set_origin(record, task.origin);
      for (std::size_t next = 0; next < batch.rows;) {
        arena.reset();
        const Batch derived = make_columns(batch.rows, arena);
        DerivedRow row(const_cast<Column*>(derived.columns.data()), arena, &task.context.memory);
        const Rows good = read_some(batch.columns[record_column], next, record, row, arena);
        const Batch rows = picker.pick(side_by_side(batch, derived, arena));
        if (!good.empty()) sink(good.size() == batch.rows ? rows : take(rows, good, arena));
      }
    });
  }

 private:
  [[nodiscard]] Batch make_columns(std::size_t rows, Arena& arena) const {
    const std::span columns(arena.allocate<Column>(read_.columns.size()), read_.columns.size());
    std::ranges::transform(read_.columns, columns.begin(), [&](const Expr& wanted) {
      const Column column = Column::make(wanted->type, rows, arena);
      for (Column* child = column.children; const Member& member : wanted->type.members())
        *child++ = Column::make(member.type, rows, arena);
      return column;
    });
    return {columns, rows};
  }

  /// Reads records from `next` on, until they end or have filled a batch. Returns the rows of those that are good.
  [[nodiscard]] Rows read_some(const Column& records, std::size_t& next, Record& record, DerivedRow& row,
                               Arena& arena) const {
    auto* const good = arena.allocate<std::uint32_t>(records.size);
    std::size_t count = 0;
    for (const std::size_t full_bytes = arena.used_bytes() + kBatchBytes;
         next < records.size && arena.used_bytes() < full_bytes; ++next) {
      const std::string_view bytes = records.as<std::string_view>()[next];
      RecordAccess::borrow(record, bytes);
      row.start(next, bytes);
      try {
        read_.read(record, row);
        good[count++] = static_cast<std::uint32_t>(next);
      } catch (const BadRecord& error) {
        read_.bad_records.reject_naming_place(record, error);
      }
      if (row.moved_record().empty()) continue;
      records.as<std::string_view>()[next++] = row.moved_record();
      break;
    }
    return {good, count};
  }

  const step::ReadRecords& read_;
};

class RereadOperator final : public NarrowOperator {
 public:
  RereadOperator(Plan plan, OperatorPtr input) : NarrowOperator(std::move(plan), std::move(input), "") {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    Metrics& metrics = task.context.metrics;
    const Metrics before = metrics;
    ColumnPicker picker(input_columns(), plan().columns);
    const auto forget = [&] {
      for (const auto count : {&Metrics::records_in, &Metrics::records_skipped, &Metrics::empty_rows_skipped,
                               &Metrics::headers_skipped, &Metrics::comments_skipped})
        metrics.*count = before.*count;
    };
    // A limit may end the read from inside the sink.
    input()->compute(task, partition, [&](const Batch& batch) {
      forget();
      sink(picker.pick(batch));
    });
    forget();
  }
};

}  // namespace

OperatorPtr make_read_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<ReadOperator>(plan, std::move(input));
}

OperatorPtr make_reread_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<RereadOperator>(plan, std::move(input));
}

}  // namespace faro::detail
