#include "table/operators/row_exchange.hpp"

#include "table/operators/top_records.hpp"

namespace faro::detail {
namespace {

class FunctionFeed final : public Feed {
 public:
  FunctionFeed(NodePtr node, WriteRecords write) : Feed(std::move(node)), write_(std::move(write)) {}
  void write(Task& task, int partition, RecordSink& sink) const override { write_(task, partition, sink); }

 private:
  const WriteRecords write_;
};

class LayoutChange final : public Node {
 public:
  LayoutChange(NodePtr input, std::function<void(Layout&)> change)
      : Node({input}, {}), input_(std::move(input)), change_(std::move(change)) {}

 private:
  Layout materialize(Engine& engine, int multiple) override {
    Layout layout = input_->prepare(engine, multiple);
    change_(layout);
    return layout;
  }

  const NodePtr input_;
  const std::function<void(Layout&)> change_;
};

}  // namespace

std::size_t RowFormat::add(const Expr& value, CellFormat format) {
  values.push_back(value);
  layout.fields.push_back({value->type, format});
  return values.size() - 1;
}

void RowFormat::add_keys(const SortKeys& keys) {
  for (const SortKey& key : keys) {
    add(key.value, key.format());
    layout.fields.back().is_raw = key.value->is_raw && !key.is_descending;
  }
}

std::vector<std::size_t> RowFormat::add_columns(const Exprs& columns) {
  const std::size_t keys = values.size();
  const auto is_readable = [&](std::size_t field) {
    const RowLayout::Field& key = layout.fields[field];
    return !key.format.is_descending && (!key.is_raw || field + 1 == keys) &&
           (!key.format.is_key || survives_key(key.type)) &&
           std::ranges::none_of(std::span(layout.fields).first(field), &RowLayout::Field::is_raw);
  };
  std::vector<std::size_t> fields;
  for (const Expr& column : columns) {
    const auto field =
        static_cast<std::size_t>(std::ranges::find(std::span(values).first(keys), column) - std::span(values).begin());
    fields.push_back(field < keys && is_readable(field) ? field : add(column, kPackedCell));
  }
  if (values.size() > keys) layout.fields.back().is_raw = values.back()->is_raw;
  return fields;
}

FeedPtr make_feed(NodePtr node, WriteRecords write) {
  return std::make_shared<FunctionFeed>(std::move(node), std::move(write));
}

WriteRecords rows_of(OperatorPtr input, const Exprs& columns, const RowFormat& format,
                     std::optional<std::uint64_t> limit, std::function<void(RecordBatch)> adjust) {
  return [input = std::move(input), &columns, &format, limit, adjust = std::move(adjust)](Task& task, int partition,
                                                                                          RecordSink& sink) {
    RowWriter writer(task.context.memory, columns, format);
    std::optional<TopRecords> top;
    if (limit) top.emplace(task.context.memory, *limit, sink);
    FunctionSink next([&](RecordBatch records) {
      if (adjust) adjust(records);
      (top ? *top : sink).write(records);
    });
    input->compute(task, partition, [&](const Batch& batch) { writer.write(batch, next); });
    if (top) top->flush();
  };
}

NodePtr with_layout(NodePtr input, std::function<void(Layout&)> change) {
  return std::make_shared<LayoutChange>(std::move(input), std::move(change));
}

Layout ShufflingOperator::shuffle(Engine& engine, int multiple, WriteRecords write, ShuffleSpec spec) {
  input()->prepare(engine);
  spec.name = input()->pipeline() + " > " + name_;
  exchange_ = make_shuffle(make_feed(input(), std::move(write)), std::move(spec));
  Layout layout = exchange_->prepare(engine, multiple);
  layout.hashed = false;
  return layout;
}

Layout ShufflingOperator::group(Engine& engine, int multiple, const Exprs& keys, WriteRecords write, ShuffleSpec spec) {
  const Layout& given = input()->prepare(engine);
  const bool is_planned_in_place = plan().input()->keeps_together(keys);
  is_in_place_ = is_planned_in_place && given.hashed && given.local_sorts < Layout::kMostLocalSorts;
  if (is_in_place_) {
    exchange_ = make_local_reduction(make_feed(input(), std::move(write)), spec);
    return exchange_->prepare(engine);
  }
  spec.partitioning = Partitioning::kHashOfPrefix;
  spec.partitions = keys.empty() ? 1 : 0;
  Layout layout = shuffle(engine, multiple, std::move(write), std::move(spec));
  // Where the plan counted on staying in place, it gives the result the input's partitioning, which this is not.
  const std::vector<Exprs>& planned = plan().partitionings;
  layout.hashed = !is_planned_in_place || (planned.size() == 1 && planned.front().size() == keys.size() &&
                                           plan().input()->is_partitioned_by(keys));
  return layout;
}

}  // namespace faro::detail
