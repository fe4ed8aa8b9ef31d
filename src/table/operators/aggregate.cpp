// Each row gives its group one record for the folds, which map tasks combine. For each collector it gives one more,
// whose key has the collector's number, the order, and the value. Equal ones are combined into a count. So when a
// reducer reads in key order, a group's folds come first, and then each collector's values in turn.
#include <deque>

#include "dataset/batching_writer.hpp"
#include "table/aggregates/folds.hpp"
#include "table/operators/fold_aggregator.hpp"
#include "table/operators/row_exchange.hpp"
#include "table/operators/top_records.hpp"

namespace faro::detail {
namespace {

/// How the records of an aggregate are laid out. Tasks share it.
struct GroupFormat {
  struct Folded {
    FoldPtr fold;
    std::size_t offset;
  };

  struct Collected {
    const AggregateCall* call;
    /// It only counts the different values, for the next one, which must know their number before it sees them.
    bool counts_for_next;
    /// Of the fold that counts its values.
    std::size_t count_offset;
    RowFormat format;
  };

  std::size_t keys;
  std::shared_ptr<FoldAggregator> aggregator;
  RowFormat base;
  std::vector<Folded> folded;
  std::deque<Collected> collected;
  /// The column that numbers the input's rows, if a call needs it.
  Expr position;
  /// Of a finished group: its keys, the folds' results, and the collectors'.
  RowLayout result;
  Exprs result_columns;

  GroupFormat(const step::Aggregate& aggregate, bool is_input_ordered) : keys(aggregate.keys.size()) {
    const bool collects =
        !std::ranges::all_of(aggregate.calls, [](const AggregateCall& call) { return call.fold != nullptr; });
    result_columns = aggregate.key_columns;
    for (const Expr& key : aggregate.keys) base.add(key, kKeyCell);
    if (!collects && keys != 0) base.layout.fields.back().is_raw = aggregate.keys.back()->is_raw;
    base.end_hashed();
    const RowFormat group = base;
    if (collects) base.add(integer_constant(0), kKeyCell);
    base.end_key();
    aggregator = std::make_shared<FoldAggregator>(collects ? std::optional(group.layout) : std::nullopt);
    if (collects) aggregator->add(row_count_fold());

    for (const AggregateCall& call : aggregate.calls) {
      if (!call.fold) continue;
      if (call.argument) base.add(call.argument, kKeyCell);
      folded.push_back({call.fold, aggregator->add(call.fold)});
      result_columns.push_back(call.result);
    }
    for (const AggregateCall& call : aggregate.calls) {
      if (call.fold) continue;
      if (call.of_distinct && !call.of_distinct->fold) add_collector(call, true, group, is_input_ordered);
      add_collector(call, false, group, is_input_ordered);
      result_columns.push_back(call.result);
    }
    result = {group.layout.fields, keys, keys, keys};
    for (const Expr& column : std::span(result_columns).subspan(keys))
      result.fields.push_back({column->type, kKeyCell});
  }

  void add_collector(const AggregateCall& call, bool counts_for_next, RowFormat format, bool is_input_ordered) {
    base.add(call.filter, kKeyCell);
    format.add(integer_constant(static_cast<Int128>(collected.size()) + 1), kKeyCell);
    for (const SortKey& key : call.order) format.add(key.value, key.format());
    if (call.ties != AggregateCall::Ties::kByValue && is_input_ordered) {
      if (!position) position = new_column("position", kBigintType);
      format.add(position, {.is_key = true, .is_descending = call.ties == AggregateCall::Ties::kLaterFirst});
    }
    format.add(call.argument, kKeyCell);
    format.end_key();
    collected.push_back({&call, counts_for_next, aggregator->add(true_count_fold()), std::move(format)});
  }
};

/// Writes the records of one collector. For one task.
class CollectorWriter {
 public:
  CollectorWriter(TaskMemory& memory, const Exprs& input, const GroupFormat::Collected& collected, RecordSink& sink)
      : filter_(memory, input, {collected.call->filter}), writer_(memory, input, collected.format), sink_(sink) {
    if (collected.call->reads_only_first) top_.emplace(memory, 1, sink);
  }

  void write(const Batch& batch, Arena& arena) {
    const Rows rows = filter_.select(batch);
    if (!rows.empty())
      writer_.write(rows.size() == batch.rows ? batch : take(batch, rows, arena), top_ ? *top_ : sink_);
  }

  void flush() {
    if (top_) top_->flush();
  }

 private:
  Evaluator filter_;
  RowWriter writer_;
  RecordSink& sink_;
  std::optional<TopRecords> top_;
};

/// Turns the combined records of a partition into one for each group. For one task.
class GroupFinisher {
 public:
  GroupFinisher(const GroupFormat& format, RecordWriter& out)
      : format_(format), out_(out), counts_(format.collected.size()) {
    for (const GroupFormat::Collected& collected : format.collected)
      collectors_.push_back(collected.call->make_collector());
  }

  void add(const RecordView& record) {
    const std::string_view key = record.key();
    if (collectors_.empty()) {
      start_group(key, record.value().data());
      return end_group();
    }
    if (!is_open_ || !key.starts_with({out_.data(), group_bytes_})) {
      end_group();
      // The folds' number takes one byte.
      return start_group(key.substr(0, key.size() - 1), record.value().data());
    }
    const char* at = key.data() + group_bytes_;
    const auto collector = static_cast<std::size_t>(load_cell<std::int64_t>(at) - 1);
    move_to(collector);
    if (format_.collected[collector].counts_for_next) {
      ++counts_[collector + 1];
      return;
    }
    const RowLayout& layout = format_.collected[collector].format.layout;
    at = layout.skip(format_.keys + 1, layout.fields.size() - 1, at);
    collectors_[collector]->add({at, key.end()}, load<std::uint64_t>(record.value().data()), out_);
  }

  void finish() {
    if (!has_group_ && format_.keys == 0)
      start_group({}, std::vector<char>(format_.aggregator->combiner_size()).data());
    end_group();
  }

 private:
  void start_group(std::string_view key, const char* combiner) {
    is_open_ = has_group_ = true;
    group_bytes_ = key.size();
    out_.append(key);
    for (const auto& [fold, offset] : format_.folded) fold->finish(combiner + offset, out_);
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      const bool is_counted_later = index != 0 && format_.collected[index - 1].counts_for_next;
      counts_[index] = is_counted_later ? 0 : load<std::uint64_t>(combiner + format_.collected[index].count_offset);
    }
    started_ = 0;
  }

  /// Finishes the collectors before this one, and starts it if it is one.
  void move_to(std::size_t collector) {
    for (; started_ <= collector; ++started_) {
      if (started_ != 0 && !format_.collected[started_ - 1].counts_for_next) collectors_[started_ - 1]->finish(out_);
      if (started_ < collectors_.size()) collectors_[started_]->start(counts_[started_]);
    }
  }

  void end_group() {
    if (!std::exchange(is_open_, false)) return;
    move_to(collectors_.size());
    out_.end_record(group_bytes_, group_bytes_, 0);
  }

  const GroupFormat& format_;
  RecordWriter& out_;
  std::vector<std::unique_ptr<Collector>> collectors_;
  std::vector<std::uint64_t> counts_;
  bool has_group_ = false;
  bool is_open_ = false;
  /// The open group's key starts the record that is being written.
  std::size_t group_bytes_ = 0;
  std::size_t started_ = 0;
};

class AggregateOperator final : public ShufflingOperator {
 public:
  AggregateOperator(const Plan& plan, OperatorPtr input)
      : ShufflingOperator(plan, std::move(input),
                          plan->as<step::Aggregate>()->calls.empty() ? "distinct" : "aggregate"),
        format_(*plan->as<step::Aggregate>(), plan->input()->is_ordered),
        decoder_(format_.result, fields_of(plan->columns)) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const std::unique_ptr<RecordStream> combined = open(task, partition);
    DecodingSink rows(task.context.memory, decoder_, sink);
    BatchingWriter out(task.context.memory, rows);
    GroupFinisher groups(format_, out);
    for_each_record(*combined, [&](const RecordView& record) { groups.add(record); });
    groups.finish();
    out.flush();
  }

 private:
  [[nodiscard]] std::vector<std::size_t> fields_of(const Exprs& columns) const {
    const ColumnSet known(format_.result_columns);
    std::vector<std::size_t> fields;
    for (const Expr& column : columns) fields.push_back(known.index_of(*column));
    return fields;
  }

  void write_records(Task& task, int partition, RecordSink& sink) const {
    TaskMemory& memory = task.context.memory;
    const Exprs columns = input_columns() + (format_.position ? Exprs{format_.position} : Exprs{});
    RowWriter base(memory, input_columns(), format_.base);
    std::deque<CollectorWriter> collectors;
    for (const GroupFormat::Collected& collected : format_.collected)
      collectors.emplace_back(memory, columns, collected, sink);
    Arena arena(memory);
    std::int64_t next_position = std::int64_t{partition} << kRowNumberBits;
    input()->compute(task, partition, [&](Batch batch) {
      base.write(batch, sink);
      arena.reset();
      if (format_.position) {
        const Column positions = Column::make(kBigintType, batch.rows, arena);
        std::generate_n(positions.as<std::int64_t>(), batch.rows, [&] { return next_position++; });
        batch = side_by_side(batch, {{&positions, 1}, batch.rows}, arena);
      }
      for (CollectorWriter& collector : collectors) collector.write(batch, arena);
    });
    for (CollectorWriter& collector : collectors) collector.flush();
  }

  Layout materialize(Engine& engine, int multiple) override {
    return group(engine, multiple, plan().as<step::Aggregate>()->keys,
                 std::bind_front(&AggregateOperator::write_records, this),
                 {.sorted = !format_.collected.empty(), .aggregator = format_.aggregator});
  }

  const GroupFormat format_;
  const RowDecoder decoder_;
};

}  // namespace

OperatorPtr make_aggregate_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<AggregateOperator>(plan, std::move(input));
}

}  // namespace faro::detail
