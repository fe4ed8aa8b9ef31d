// The operators that need no shuffle.
#include "table/expressions/evaluator.hpp"
#include "table/operators/operator.hpp"

namespace faro::detail {
namespace {

class FilterOperator final : public NarrowOperator {
 public:
  FilterOperator(Plan plan, OperatorPtr input) : NarrowOperator(std::move(plan), std::move(input), "filter") {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    Evaluator conditions(task.context.memory, input_columns(), plan().expressions());
    ColumnPicker picker(input_columns(), plan().columns);
    Arena arena(task.context.memory);
    input()->compute(task, partition, [&](const Batch& batch) {
      const Rows kept = conditions.select(batch);
      arena.reset();
      if (!kept.empty()) sink(kept.size() == batch.rows ? picker.pick(batch) : take(picker.pick(batch), kept, arena));
    });
  }
};

class ProjectOperator final : public NarrowOperator {
 public:
  ProjectOperator(Plan plan, OperatorPtr input) : NarrowOperator(std::move(plan), std::move(input), "") {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const Exprs values = plan().expressions();
    if (std::ranges::all_of(values, &Expression::is_column)) {
      ColumnPicker picker(input_columns(), values);
      return input()->compute(task, partition, [&](const Batch& batch) { sink(picker.pick(batch)); });
    }
    Evaluator evaluator(task.context.memory, input_columns(), values);
    input()->compute(task, partition, [&](const Batch& batch) { evaluator.project(batch, sink); });
  }
};

class UnnestOperator final : public NarrowOperator {
 public:
  UnnestOperator(Plan plan, OperatorPtr input) : NarrowOperator(std::move(plan), std::move(input), "unnest") {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const step::Unnest& unnest = *plan().as<step::Unnest>();
    const Exprs passed = ColumnSet(plan().columns).among(input_columns());
    Evaluator evaluator(task.context.memory, input_columns(), passed + unnest.lists);
    ColumnPicker picker(passed + unnest.columns, plan().columns);
    Arena arena(task.context.memory);
    input()->compute(task, partition, [&](const Batch& given) {
      evaluator.project(given, [&](const Batch& batch) {
        for (Place next; next.row < batch.rows;) {
          task.context.throw_if_cancelled();
          arena.reset();
          const Batch rows = expand(batch, passed.size(), next, arena);
          if (rows.rows != 0) sink(picker.pick(rows));
        }
      });
    });
  }

 private:
  struct Place {
    std::uint32_t row = 0;
    std::uint32_t element = 0;
  };

  /// One batch of the result, from `next` on. The columns of `batch` from `first_list` on are the lists.
  static Batch expand(const Batch& batch, std::size_t first_list, Place& next, Arena& arena) {
    const std::span<const Column> lists = batch.columns.subspan(first_list);
    const std::size_t most_rows = batch_rows_for(batch.columns.size());
    // The rows of the batch, and then those of each list's elements.
    auto* const sources = arena.allocate<std::uint32_t>((1 + lists.size()) * most_rows);
    std::size_t count = 0;
    while (next.row < batch.rows && count < most_rows) {
      bool has_element = false;
      for (std::size_t list = 0; list < lists.size(); ++list) {
        const ListSlot slot = lists[list].as<ListSlot>()[next.row];
        sources[(1 + list) * most_rows + count] = next.element < slot.size ? slot.offset + next.element : kNullRow;
        has_element = has_element || next.element < slot.size;
      }
      sources[count] = next.row;
      count += has_element ? 1 : 0;
      next = has_element ? Place{next.row, next.element + 1} : Place{next.row + 1, 0};
    }
    auto* const elements = arena.allocate<Column>(lists.size());
    for (std::size_t list = 0; list < lists.size(); ++list)
      elements[list] = take(*lists[list].children, {sources + (1 + list) * most_rows, count}, arena);
    return side_by_side(take({batch.columns.first(first_list), batch.rows}, {sources, count}, arena),
                        {{elements, lists.size()}, count}, arena);
  }
};

class ValuesOperator final : public StepOperator {
 public:
  explicit ValuesOperator(Plan plan) : StepOperator(std::move(plan), {}) {}

  void compute(Task& task, int /*partition*/, const BatchSink& sink) const override {
    const step::Values& values = *plan().as<step::Values>();
    ColumnPicker picker(values.columns, plan().columns);
    Arena arena(task.context.memory);
    for (std::span<const Exprs> rest = values.rows; !rest.empty();) {
      const std::span<const Exprs> rows = rest.first(std::min(rest.size(), batch_rows_for(values.columns.size())));
      rest = rest.subspan(rows.size());
      arena.reset();
      auto* const columns = arena.allocate<Column>(values.columns.size());
      auto* const cells = arena.allocate<const char*>(rows.size());
      for (std::size_t column = 0; column < values.columns.size(); ++column) {
        std::ranges::transform(rows, cells, [&](const Exprs& row) { return arena.copy(row[column]->detail).data(); });
        columns[column] = load_cells(values.columns[column]->type, kPackedCell, {cells, rows.size()}, arena);
      }
      sink(picker.pick({{columns, values.columns.size()}, rows.size()}));
    }
  }

  [[nodiscard]] std::string pipeline() const override { return "values"; }

 private:
  Layout materialize(Engine& /*engine*/, int /*multiple*/) override {
    constexpr std::uint64_t kCellBytes = 16;
    const std::uint64_t rows = plan().as<step::Values>()->rows.size();
    return {
        .partitions = std::make_shared<std::vector<Partition>>(1, Partition{rows * plan().columns.size() * kCellBytes}),
        .records = rows};
  }
};

/// The partitions of each input in turn.
class UnionOperator final : public StepOperator {
 public:
  using StepOperator::StepOperator;

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    std::size_t index = 0;
    while (partition >= input(index)->layout().count()) partition -= input(index++)->layout().count();
    input(index)->compute(task, partition, sink);
  }

  [[nodiscard]] std::string pipeline() const override { return "union"; }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override {
    Layout all = input()->prepare(engine);
    for (std::size_t index = 1; index < plan().inputs.size(); ++index)
      all = concatenate(all, input(index)->prepare(engine));
    return all;
  }
};

}  // namespace

OperatorPtr make_scan_operator(const Plan& plan) {
  const step::Scan& scan = *plan->as<step::Scan>();
  OperatorPtr source = scan.source->scan(scan.indices, scan.columns, scan.filters);
  const Plan unfiltered = make_plan(step::Scan{scan.source, scan.indices, scan.columns});
  if (scan.filters.empty())
    return make_project_operator(make_plan(step::Project{plan->columns, plan->columns}, {unfiltered}),
                                 std::move(source));
  return make_filter_operator(make_plan(step::Filter{scan.filters}, {unfiltered}, plan->columns), std::move(source));
}

OperatorPtr make_extension_operator(const Plan& plan) {
  const Plan whole = make_plan(plan->step, plan->inputs);
  return make_project_operator(make_plan(step::Project{plan->columns, plan->columns}, {whole}),
                               plan->as<step::Extension>()->make_operator(plan->inputs));
}

OperatorPtr make_values_operator(const Plan& plan) { return std::make_shared<ValuesOperator>(plan); }

OperatorPtr make_filter_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<FilterOperator>(plan, std::move(input));
}

OperatorPtr make_project_operator(const Plan& plan, OperatorPtr input) {
  if (plan->expressions() == plan->input()->columns) return input;
  return std::make_shared<ProjectOperator>(plan, std::move(input));
}

OperatorPtr make_unnest_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<UnnestOperator>(plan, std::move(input));
}

OperatorPtr make_union_operator(const Plan& plan, std::vector<OperatorPtr> inputs) {
  return std::make_shared<UnionOperator>(plan, std::move(inputs));
}

}  // namespace faro::detail
