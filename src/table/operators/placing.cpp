// The operators that place rows by their numbers.
#include "table/operators/row_exchange.hpp"

namespace faro::detail {
namespace {

std::int64_t first_number_in(const RecordView& record) {
  const char* at = record.data;
  return load_cell<std::int64_t>(at);
}

/// Sends each record to the partition that its first field gives, without the lowest `Shift` bits.
template <int Shift>
void route_by_first_number(RecordBatch records) {
  for (RecordView& record : records) record.route = static_cast<std::uint32_t>(first_number_in(record) >> Shift);
}

class RepartitionOperator final : public ShufflingOperator {
 public:
  RepartitionOperator(const Plan& plan, OperatorPtr input)
      : ShufflingOperator(plan, std::move(input), "partition"), parts_(*plan->as<step::Repartition>()) {
    format_.add(parts_.part, kKeyCell);
    format_.add_keys(parts_.order);
    format_.end_key();
    decoder_.emplace(format_.layout, format_.add_columns(plan->columns));
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    DecodingSink rows(task.context.memory, *decoder_, sink);
    copy_records(*open(task, partition), rows);
  }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    return shuffle(engine, multiple, rows_of(input(), input_columns(), format_, {}, route_by_first_number<0>),
                   {Partitioning::kGiven, parts_.parts, !parts_.order.empty()});
  }

  const step::Repartition& parts_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
};

/// The positions are sent to the partitions that they name, and sorted. Each task then reads its rows beside them.
class PickOperator final : public StepOperator {
 public:
  PickOperator(const Plan& plan, std::vector<OperatorPtr> inputs)
      : StepOperator(plan, std::move(inputs)), pick_(*plan->as<step::Pick>()) {
    format_.add(pick_.positions[1], kKeyCell);
    format_.end_key();
    decoder_.emplace(format_.layout, format_.add_columns(input_columns(1)));
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const std::unique_ptr<RecordStream> stream = positions_->open(task, partition);
    if (pick_.rows == step::Pick::Rows::kOthers) return drop_rows(task, partition, *stream, sink);
    RecordBatch wanted = stream->next();
    if (wanted.empty()) return;
    const std::size_t position_column = ColumnSet(input_columns()).index_of(*pick_.positions[0]);
    ColumnPicker picker(input_columns(0) + input_columns(1), plan().columns);
    Arena arena(task.context.memory);
    input()->compute(task, partition, [&](const Batch& batch) {
      const std::int64_t* const positions = batch.columns[position_column].as<std::int64_t>();
      for (std::uint32_t row = 0; row < batch.rows && !wanted.empty();) {
        arena.reset();
        auto* const rows = arena.allocate<std::uint32_t>(wanted.size());
        auto* const found = arena.allocate<RecordView>(wanted.size());
        std::size_t count = 0;
        // A position has no row if this read has skipped a record that the first did not.
        while (row < batch.rows && !wanted.empty()) {
          const std::int64_t position = first_number_in(wanted.front());
          if (position == positions[row]) std::tie(rows[count], found[count]) = std::pair(row, wanted.front()), ++count;
          if (position <= positions[row]) wanted = wanted.subspan(1);
          if (position >= positions[row]) ++row;
        }
        if (count != 0)
          sink(picker.pick(
              side_by_side(take(batch, {rows, count}, arena), decoder_->decode({found, count}, arena), arena)));
        if (wanted.empty()) wanted = stream->next();
      }
    });
  }

  [[nodiscard]] std::string pipeline() const override { return input()->pipeline() + " > pick"; }
  void release_before(int end) override { positions_->release_before(end); }

 private:
  void drop_rows(Task& task, int partition, RecordStream& stream, const BatchSink& sink) const {
    RecordCursor dropped(stream);
    const std::size_t position_column = ColumnSet(input_columns()).index_of(*pick_.positions[0]);
    ColumnPicker picker(input_columns(), plan().columns);
    Arena arena(task.context.memory);
    input()->compute(task, partition, [&](const Batch& batch) {
      arena.reset();
      auto* const rows = arena.allocate<std::uint32_t>(batch.rows);
      std::size_t count = 0;
      for (std::uint32_t row = 0; row < batch.rows; ++row) {
        const std::int64_t position = batch.columns[position_column].as<std::int64_t>()[row];
        while (!dropped.done() && first_number_in(dropped.record()) < position) dropped.advance();
        if (dropped.done() || first_number_in(dropped.record()) != position) rows[count++] = row;
      }
      if (count != 0) sink(count == batch.rows ? picker.pick(batch) : take(picker.pick(batch), {rows, count}, arena));
    });
  }

  Layout materialize(Engine& engine, int /*multiple*/) override {
    const Layout& rows = input(0)->prepare(engine);
    input(1)->prepare(engine);
    positions_ = make_shuffle(
        make_feed(input(1), rows_of(input(1), input_columns(1), format_, {}, route_by_first_number<kRowNumberBits>)),
        {.partitioning = Partitioning::kGiven,
         .partitions = std::max(rows.count(), 1),
         .sorted = true,
         .name = input(1)->pipeline() + " > pick"});
    positions_->prepare(engine);
    return rows;
  }

  const step::Pick& pick_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
  ExchangePtr positions_;
};

/// A cache counts the rows of each partition.
class NumberOperator final : public StepOperator {
 public:
  NumberOperator(const Plan& plan, OperatorPtr input) : StepOperator(plan, {std::move(input)}) {
    decoder_.emplace(format_.layout, format_.add_columns(input_columns()));
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    ColumnPicker picker(input_columns() + plan().as<step::Number>()->columns, plan().columns);
    Arena arena(task.context.memory);
    auto next = static_cast<std::int64_t>(cache_->first_position(partition));
    const BatchSink numbering = [&](const Batch& batch) {
      arena.reset();
      const Column numbers = Column::make(kBigintType, batch.rows, arena);
      std::generate_n(numbers.as<std::int64_t>(), batch.rows, [&] { return next++; });
      sink(picker.pick(side_by_side(batch, {{&numbers, 1}, batch.rows}, arena)));
    };
    DecodingSink rows(task.context.memory, *decoder_, numbering);
    copy_records(*cache_->open(task, partition), rows);
  }

  [[nodiscard]] std::string pipeline() const override { return "number"; }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    input()->prepare(engine, multiple);
    cache_ = make_cache(make_feed(input(), rows_of(input(), input_columns(), format_)), Unpin::kAlways,
                        input()->pipeline() + " > number");
    return cache_->prepare(engine);
  }

  RowFormat format_;
  std::optional<RowDecoder> decoder_;
  ExchangePtr cache_;
};

}  // namespace

OperatorPtr make_repartition_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<RepartitionOperator>(plan, std::move(input));
}

OperatorPtr make_pick_operator(const Plan& plan, std::vector<OperatorPtr> inputs) {
  return std::make_shared<PickOperator>(plan, std::move(inputs));
}

OperatorPtr make_number_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<NumberOperator>(plan, std::move(input));
}

}  // namespace faro::detail
