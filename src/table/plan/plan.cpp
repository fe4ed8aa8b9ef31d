#include "table/plan/plan.hpp"

#include "base/errors.hpp"
#include "table/expressions/functions.hpp"
#include "table/plan/estimates.hpp"

namespace faro::detail {
namespace {

template <class Calls>
Exprs results_of(const Calls& calls) {
  Exprs results;
  for (const auto& call : calls) results.push_back(call.result);
  return results;
}

template <class Calls>
Exprs inputs_of(const Calls& calls) {
  Exprs inputs;
  for (const auto& call : calls) inputs = std::move(inputs) + call.inputs();
  return inputs;
}

Exprs all_columns(const PlanNode& node) {
  return std::visit(
      Overloaded{[&](const step::Unnest& unnest) { return node.input()->columns + unnest.columns; },
                 [&](const step::ReadRecords& read) { return node.input()->columns + read.columns; },
                 [&](const step::Number& number) { return node.input()->columns + number.columns; },
                 [&](const step::Pick& pick) {
                   return node.input()->columns +
                          (pick.rows == step::Pick::Rows::kListed ? node.inputs[1]->columns : Exprs{});
                 },
                 [](const step::Aggregate& aggregate) { return aggregate.key_columns + results_of(aggregate.calls); },
                 [&](const step::Window& window) { return node.input()->columns + results_of(window.calls); },
                 [&](const step::Join& join) {
                   if (join.makes_pairs()) return node.inputs[0]->columns + node.inputs[1]->columns;
                   return node.input()->columns + (join.mark ? Exprs{join.mark} : Exprs{});
                 },
                 [&](const auto& other) {
                   if constexpr (requires { other.columns; }) {
                     return other.columns;
                   } else {
                     return node.input()->columns;
                   }
                 }},
      node.step);
}

/// A join to one row is always a broadcast, which leaves its other side as it is.
bool joins_one_row(const PlanNode& node) {
  const auto* const aggregate = node.inputs[1]->as<step::Aggregate>();
  return node.as<step::Join>()->kind == step::Join::Kind::kLeft && node.as<step::Join>()->conditions.empty() &&
         aggregate != nullptr && aggregate->keys.empty();
}

bool has_order(const PlanNode& node) {
  return std::visit(
      Overloaded{[](const step::Sort&) { return true; }, [&](const step::Pick&) { return node.input()->is_ordered; },
                 [](const step::Aggregate& aggregate) { return aggregate.keys.empty(); },
                 [](const step::Window& window) { return window.partition.empty(); },
                 [&](const step::Extension& extension) { return extension.keeps_order && node.input()->is_ordered; },
                 [&](const step::Join&) { return node.input()->is_ordered && joins_one_row(node); },
                 [&](const auto&) { return std::ranges::all_of(node.inputs, &PlanNode::is_ordered); }},
      node.step);
}

/// The input's partitionings, for a step that gives `values` as `columns`.
std::vector<Exprs> renamed_partitionings(const PlanNode& input, const Exprs& columns, const Exprs& values) {
  std::vector<Exprs> kept;
  for (const Exprs& keys : input.partitionings) {
    Exprs renamed;
    for (const Expr& key : keys) {
      if (const std::size_t index = index_of(values, key); index < values.size()) renamed.push_back(columns[index]);
    }
    if (renamed.size() == keys.size()) kept.push_back(std::move(renamed));
  }
  return kept;
}

std::vector<Exprs> partitionings_of(const PlanNode& node) {
  using Lists = std::vector<Exprs>;
  Lists lists = std::visit(
      Overloaded{
          [&](const step::Filter&) { return node.input()->partitionings; },
          [&](const step::Unnest&) { return node.input()->partitionings; },
          [&](const step::Project& project) {
            return renamed_partitionings(*node.input(), project.columns, project.values);
          },
          [&](const step::Aggregate& aggregate) {
            if (!node.input()->keeps_together(aggregate.keys)) return Lists{aggregate.key_columns};
            return renamed_partitionings(*node.input(), aggregate.key_columns, aggregate.keys);
          },
          [&](const step::Window& window) {
            if (!node.input()->keeps_together(window.partition)) return Lists{window.partition};
            return renamed_partitionings(*node.input(), window.partition, window.partition);
          },
          [&](const step::Join& join) {
            const JoinKeys keys(node);
            if (join.kind == step::Join::Kind::kFull)
              return std::ranges::any_of(keys.sides[0], &Expression::is_raw) ? Lists{} : Lists{keys.merged()};
            return join.kind == step::Join::Kind::kInner ? Lists{keys.sides[0], keys.sides[1]} : Lists{keys.sides[0]};
          },
          [](const auto&) { return Lists{}; }},
      node.step);
  // Operators differ in how they encode raw bytes, and so in how they hash them.
  std::erase_if(lists,
                [](const Exprs& keys) { return keys.empty() || std::ranges::any_of(keys, &Expression::is_raw); });
  return lists;
}

bool reads_outer_column(const PlanNode& node) {
  ColumnSet known(node.as<step::Scan>() != nullptr ? node.as<step::Scan>()->columns : Exprs{});
  for (const Plan& input : node.inputs) known.add(input->columns);
  return std::ranges::any_of(node.inputs, &PlanNode::is_correlated) ||
         !std::ranges::all_of(node.expressions(), [&](const Expr& value) { return known.covers(value); });
}

/// Whether the step puts the ties of an input that has no order in the order of their bytes, and that shows.
bool breaks_ties(const PlanNode& node) {
  const auto tells_peers_apart = [](const WindowCall& call) {
    using enum WindowCall::Kind;
    return call.kind == kRowNumber || call.kind == kNtile || call.kind == kValue || !call.frame.includes_peers;
  };
  const auto* const sort = node.as<step::Sort>();
  const auto* const window = node.as<step::Window>();
  return (node.as<step::Limit>() != nullptr || (sort != nullptr && sort->ties == step::Sort::Ties::kStable) ||
          (window != nullptr && std::ranges::any_of(window->calls, tells_peers_apart))) &&
         !node.input()->is_ordered;
}

}  // namespace

Exprs PlanNode::expressions() const {
  return std::visit(
      Overloaded{[](const step::Scan& scan) { return scan.filters; },
                 [](const step::Filter& filter) { return filter.conditions; },
                 [](const step::Project& project) { return project.values; },
                 [](const step::Unnest& unnest) { return unnest.lists; },
                 [](const step::Aggregate& aggregate) { return aggregate.keys + inputs_of(aggregate.calls); },
                 [](const step::Join& join) { return join.conditions; },
                 [](const step::Sort& sort) { return values_of(sort.keys); },
                 [](const step::Window& window) {
                   return window.partition + values_of(window.order) + inputs_of(window.calls);
                 },
                 [](const step::ReadRecords& read) { return Exprs{read.record}; },
                 [](const step::Pick& pick) {
                   return Exprs{pick.positions[0], pick.positions[1]};
                 },
                 [](const step::Repartition& parts) { return Exprs{parts.part} + values_of(parts.order); },
                 [](const auto&) { return Exprs{}; }},
      step);
}

bool PlanNode::keeps_together(const Exprs& keys) const {
  return std::ranges::any_of(partitionings, [&](const Exprs& hashed) {
    return std::ranges::all_of(hashed, [&](const Expr& column) { return contains(keys, column); });
  });
}

bool PlanNode::is_partitioned_by(const Exprs& keys) const {
  return std::ranges::any_of(partitionings,
                             [&](const Exprs& hashed) { return std::ranges::equal(hashed, keys, is_same); });
}

Plan make_plan(Step step, std::vector<Plan> inputs, std::optional<Exprs> columns) {
  PlanNode node{std::move(step), std::move(inputs)};
  for (const Plan& input : node.inputs) {
    node.nodes += input->nodes;
    node.depth = std::max(node.depth, input->depth + 1);
  }
  if (node.nodes > PlanNode::kMostNodes) {
    fail(kBadUsage, "the query has over {} steps, with each use of a view counted: COPY a part of it to a file first",
         PlanNode::kMostNodes);
  }
  if (node.depth > PlanNode::kDeepest) fail(kBadUsage, "the query's steps are nested over {} deep", PlanNode::kDeepest);
  node.columns = columns ? std::move(*columns) : all_columns(node);
  node.rows = estimate_rows(node);
  node.is_ordered = has_order(node);
  node.is_correlated = reads_outer_column(node);
  node.partitionings = partitionings_of(node);
  return std::make_shared<const PlanNode>(std::move(node));
}

Plan with_inputs(const Plan& plan, const std::function<Plan(const Plan&)>& change) {
  std::vector<Plan> inputs;
  for (const Plan& input : plan->inputs) inputs.push_back(change(input));
  return inputs == plan->inputs ? plan : make_plan(plan->step, std::move(inputs));
}

Plan make_scan(const TableSourcePtr& source) {
  step::Scan scan{source};
  for (const SourceColumn& column : source->columns()) {
    scan.indices.push_back(scan.indices.size());
    scan.columns.push_back(std::make_shared<const Expression>(
        Expression{.type = column.type, .name = column.name, .is_raw = column.is_raw}));
  }
  return make_plan(std::move(scan));
}

Plan make_filter(Plan input, Exprs conditions) {
  return conditions.empty() ? input : make_plan(step::Filter{std::move(conditions)}, {std::move(input)});
}

bool PlanNode::lies_over_ties() const {
  const Step& below = input()->step;
  const bool is_in_query = std::holds_alternative<step::Filter>(below) || std::holds_alternative<step::Window>(below) ||
                           std::holds_alternative<step::Sort>(below) || std::holds_alternative<step::Limit>(below);
  return is_in_query && (breaks_ties(*input()) || input()->lies_over_ties());
}

Plan make_project(const Plan& input, Exprs columns, Exprs values) {
  const auto* const inner = input->as<step::Project>();
  if (inner == nullptr || !std::ranges::all_of(inner->values, &Expression::is_column) || input->lies_over_ties())
    return make_plan(step::Project{std::move(columns), std::move(values)}, {input});
  return make_project(input->input(), std::move(columns),
                      Substitution(inner->columns, inner->values)(std::move(values)));
}

Plan make_project(const Plan& input, const Exprs& values) {
  Exprs columns;
  for (const Expr& value : values) columns.push_back(new_column_for(value));
  return make_project(input, std::move(columns), values);
}

Plan make_aggregate(Plan input, Exprs keys, std::vector<AggregateCall> calls) {
  Exprs columns;
  for (const Expr& key : keys) columns.push_back(new_column_for(key));
  return make_plan(step::Aggregate{std::move(columns), std::move(keys), std::move(calls)}, {std::move(input)});
}

Plan make_join(step::Join::Kind kind, Plan left, Plan right, Exprs conditions) {
  const Expr mark = kind == step::Join::Kind::kMark ? new_column("has_match", kBooleanType) : nullptr;
  return make_plan(step::Join{kind, std::move(conditions), mark}, {std::move(left), std::move(right)});
}

Plan make_union(std::vector<Plan> inputs, std::string_view clause) {
  const std::size_t width = inputs.front()->columns.size();
  for (const Plan& input : inputs) {
    if (input->columns.size() != width)
      fail(kBadUsage, "one side of {} has {}, and another {}", clause, counted(width, "column"), input->columns.size());
  }
  std::vector<Exprs> values(inputs.size());
  Exprs columns;
  for (std::size_t index = 0; index < width; ++index) {
    Exprs alike;
    for (const Plan& input : inputs) alike.push_back(input->columns[index]);
    const DataType type = unify(alike, clause);
    columns.push_back(new_column(inputs.front()->columns[index]->name, type));
    for (std::size_t input = 0; input < inputs.size(); ++input) values[input].push_back(alike[input]);
  }
  for (std::size_t input = 0; input < inputs.size(); ++input)
    inputs[input] = make_project(inputs[input], values[input]);
  return make_plan(step::Union{std::move(columns)}, std::move(inputs));
}

Plan make_extension(step::Extension step, std::vector<Plan> inputs) {
  // A rewrite may reorder the columns of any other step.
  for (Plan& input : inputs) input = make_project(input, input->columns, input->columns);
  return make_plan(std::move(step), std::move(inputs));
}

Plan make_top_rows(const Plan& input, Exprs partition, SortKeys order, step::Limit limit) {
  const WindowCall number = bind_window_function({"row_number"}, {});
  Exprs conditions;
  if (limit.count < step::Limit::kAll - limit.offset)
    conditions.push_back(call("<=", {number.result, integer_constant(limit.offset + limit.count)}));
  if (limit.offset != 0) conditions.push_back(call(">", {number.result, integer_constant(limit.offset)}));
  return make_filter(make_plan(step::Window{std::move(partition), std::move(order), {number}}, {input}), conditions);
}

JoinKeys::JoinKeys(const Exprs& conditions, const ColumnSet& left, const ColumnSet& right) {
  const auto is_of = [](const ColumnSet& side, const Expr& value) { return side.covers(value) && side.meets(value); };
  for (const Expr& condition : conditions) {
    const bool is_equality = condition->is_call("=") || condition->is_call("IS NOT DISTINCT FROM");
    const Exprs& operands = condition->arguments;
    const std::size_t first = is_equality && is_of(left, operands[0]) ? 0 : 1;
    // Equal intervals may have different bytes.
    if (!is_equality || !is_of(left, operands[first]) || !is_of(right, operands[1 - first]) ||
        operands[0]->type.id == TypeId::kInterval) {
      residual.push_back(condition);
      continue;
    }
    sides[0].push_back(operands[first]);
    sides[1].push_back(operands[1 - first]);
    matches_nulls.push_back(!condition->is_call("="));
  }
}

Exprs JoinKeys::merged() const {
  Exprs keys;
  for (std::size_t key = 0; key < sides[0].size(); ++key) keys.push_back(coalesce({sides[0][key], sides[1][key]}));
  return keys;
}

JoinKeys::JoinKeys(const PlanNode& join)
    : JoinKeys(join.as<step::Join>()->conditions, ColumnSet(join.inputs[0]->columns),
               ColumnSet(join.inputs[1]->columns)) {}

}  // namespace faro::detail
