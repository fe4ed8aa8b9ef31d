#include "table/plan/estimates.hpp"

namespace faro::detail {
namespace {

constexpr double kEqualSelectivity = 0.1;
constexpr double kOtherSelectivity = 0.4;
constexpr double kElementsInList = 5;

double selectivity_of_all(const Exprs& conditions) {
  double fraction = 1;
  for (const Expr& condition : conditions) fraction *= selectivity(condition);
  return fraction;
}

double most_combinations(const PlanNode& plan, const Exprs& values) {
  double combinations = 1;
  double largest = plan.rows;
  for (const Expr& value : values) {
    const double distinct = most_distinct(plan, value);
    combinations *= distinct;
    largest = std::max(largest, distinct);
  }
  return std::min(combinations, largest);
}

double join_rows(const PlanNode& node, const step::Join& join) {
  const PlanNode& left = *node.inputs[0];
  const PlanNode& right = *node.inputs[1];
  if (!join.makes_pairs()) return left.rows * (join.kind == step::Join::Kind::kMark ? 1 : kOtherSelectivity);
  const JoinKeys keys(node);
  const double pairs = left.rows * right.rows * key_selectivity(left, right, keys) * selectivity_of_all(keys.residual);
  if (join.kind == step::Join::Kind::kInner) return pairs;
  return std::max({pairs, left.rows, join.kind == step::Join::Kind::kFull ? right.rows : 0});
}

}  // namespace

double estimate_rows(const PlanNode& node) {
  double input_rows = 0;
  for (const Plan& input : node.inputs) input_rows += input->rows;
  const double rows = std::visit(
      Overloaded{[](const step::Scan& scan) { return scan.source->rows() * selectivity_of_all(scan.filters); },
                 [](const step::Values& values) { return static_cast<double>(values.rows.size()); },
                 [&](const step::Filter& filter) { return input_rows * selectivity_of_all(filter.conditions); },
                 [&](const step::Unnest&) { return input_rows * kElementsInList; },
                 [&](const step::Aggregate& aggregate) {
                   return std::min(input_rows, most_combinations(*node.input(), aggregate.keys));
                 },
                 [&](const step::Join& join) { return join_rows(node, join); },
                 [&](const step::Limit& limit) { return std::min(input_rows, static_cast<double>(limit.count)); },
                 [&](const auto&) { return input_rows; }},
      node.step);
  return std::clamp(rows, 1.0, 1e30);
}

double unfiltered_rows(const PlanNode& plan) {
  if (const auto* const scan = plan.as<step::Scan>()) return std::max(scan->source->rows(), 1.0);
  const bool is_narrow = plan.as<step::Project>() != nullptr || plan.as<step::Filter>() != nullptr;
  return is_narrow ? unfiltered_rows(*plan.input()) : plan.rows;
}

bool is_whole_table(const PlanNode& plan) {
  const auto* const scan = plan.as<step::Scan>();
  return scan != nullptr ? scan->filters.empty() : plan.as<step::Project>() != nullptr && is_whole_table(*plan.input());
}

double most_distinct(const PlanNode& plan, const Expr& value) {
  if (value->is_constant()) return 1;
  if (value->is_call("cast")) return most_distinct(plan, value->arguments.front());
  const auto through = [&](const Exprs& columns, const Exprs& values) {
    const std::size_t index = index_of(columns, value);
    return index < columns.size() ? most_distinct(*plan.input(), values[index]) : plan.rows;
  };
  if (const auto* const project = plan.as<step::Project>()) return through(project->columns, project->values);
  if (const auto* const aggregate = plan.as<step::Aggregate>()) return through(aggregate->key_columns, aggregate->keys);
  if (const auto* const scan = plan.as<step::Scan>(); scan != nullptr && contains(scan->columns, value)) {
    const SourceColumn& column = scan->source->columns()[scan->indices[index_of(scan->columns, value)]];
    return std::max(std::min(column.most_distinct, scan->source->rows()), 1.0);
  }
  for (const Plan& input : plan.inputs) {
    if (contains(input->columns, value)) return most_distinct(*input, value);
  }
  return plan.rows;
}

double selectivity(const Expr& condition) {
  if (condition->kind == Expression::Kind::kAnd) return selectivity_of_all(condition->arguments);
  if (condition->is_call("NOT")) return 1 - selectivity(condition->arguments.front());
  if (condition->is_call("=") || condition->is_call("IS NULL")) return kEqualSelectivity;
  if (condition->is_call("<>") || condition->is_call("IS NOT NULL")) return 1 - kEqualSelectivity;
  if (condition->kind != Expression::Kind::kOr) return kOtherSelectivity;
  double none = 1;
  for (const Expr& choice : condition->arguments) none *= 1 - selectivity(choice);
  return 1 - none;
}

double key_selectivity(const PlanNode& left, const PlanNode& right, const JoinKeys& keys) {
  return 1 / std::min(most_combinations(left, keys.sides[0]), most_combinations(right, keys.sides[1]));
}

}  // namespace faro::detail
