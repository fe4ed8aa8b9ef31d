// How operators put rows into a shuffle, and take them out.
#pragma once

#include "columns/row_codec.hpp"
#include "table/expressions/evaluator.hpp"
#include "table/operators/operator.hpp"

namespace faro::detail {

/// The records that an operator makes of rows: what each field is computed from, and how it is laid out. It is built in
/// the order of the fields, and then shared by tasks.
struct RowFormat {
  Exprs values;
  RowLayout layout;

  /// Each returns the field's number.
  std::size_t add(const Expr& value, CellFormat format);
  void add_keys(const SortKeys& keys);

  /// The fields so far choose the partition, or make the key.
  void end_hashed() { layout.hashed_fields = values.size(); }
  void end_key() { layout.key_fields = layout.first_value_field = values.size(); }

  /// Adds the last fields: those of `columns` that cannot be read back from the key. Returns the field of each.
  std::vector<std::size_t> add_columns(const Exprs& columns);
  /// Makes the key the whole record, so that the order of ties does not depend on the order of the rows.
  void order_ties() { layout.key_fields = values.size(); }
};

/// Computes and encodes the fields of a format. For one task.
class RowWriter {
 public:
  /// The batches that it is given have the columns `input`.
  RowWriter(TaskMemory& memory, const Exprs& input, const RowFormat& format)
      : fields_(memory, input, format.values), encoder_(memory, format.layout) {}

  void write(const Batch& batch, RecordSink& sink) {
    fields_.project(batch, [&](const Batch& fields) { encoder_.write(fields, sink); });
  }

 private:
  Evaluator fields_;
  RowEncoder encoder_;
};

/// Gives the records that it takes to a function.
class FunctionSink final : public RecordSink {
 public:
  explicit FunctionSink(std::function<void(RecordBatch)> take) : take_(std::move(take)) {}
  void write(RecordBatch batch) override { take_(batch); }

 private:
  const std::function<void(RecordBatch)> take_;
};

/// Gives the records that it takes to a BatchSink, as columns. For one task.
class DecodingSink final : public RecordSink {
 public:
  DecodingSink(TaskMemory& memory, const RowDecoder& decoder, const BatchSink& sink)
      : arena_(memory), decoder_(decoder), sink_(sink) {}

  void write(RecordBatch batch) override { decoder_.decode(batch, arena_, sink_); }

 private:
  Arena arena_;
  const RowDecoder& decoder_;
  const BatchSink& sink_;
};

using WriteRecords = std::function<void(Task&, int partition, RecordSink&)>;

[[nodiscard]] FeedPtr make_feed(NodePtr node, WriteRecords write);

/// The rows of `input`, whose columns are `columns`, in `format`. Both must outlive the result. With a `limit`, a task
/// may leave out a row when it has that many with lower keys and the same hashed fields. `adjust` may change the
/// records' views.
[[nodiscard]] WriteRecords rows_of(OperatorPtr input, const Exprs& columns, const RowFormat& format,
                                   std::optional<std::uint64_t> limit = {},
                                   std::function<void(RecordBatch)> adjust = {});

/// A node whose partitions are those of `input`, as `change` leaves their layout.
[[nodiscard]] NodePtr with_layout(NodePtr input, std::function<void(Layout&)> change);

/// An operator that reads what a shuffle has made of its one input.
class ShufflingOperator : public StepOperator {
 public:
  ShufflingOperator(Plan plan, OperatorPtr input, std::string name)
      : StepOperator(std::move(plan), {std::move(input)}), name_(std::move(name)) {}

  [[nodiscard]] std::string pipeline() const override {
    return is_in_place_ ? input()->pipeline() + " > " + name_ : name_;
  }
  void release_before(int end) override { exchange_->release_before(end); }

 protected:
  // One of these is for materialize().
  [[nodiscard]] Layout shuffle(Engine& engine, int multiple, WriteRecords write, ShuffleSpec spec);
  /// Brings the rows together whose `keys` are equal, which are the records' hashed fields. Where the input is
  /// partitioned so already, they stay in place.
  [[nodiscard]] Layout group(Engine& engine, int multiple, const Exprs& keys, WriteRecords write, ShuffleSpec spec);

  [[nodiscard]] std::unique_ptr<RecordStream> open(Task& task, int partition) const {
    return exchange_->open(task, partition);
  }

 private:
  const std::string name_;
  ExchangePtr exchange_;
  bool is_in_place_ = false;
};

}  // namespace faro::detail
