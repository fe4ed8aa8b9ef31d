// Semi-join reduction. A correlated subquery with an aggregate becomes a join with all of its groups, of which the
// outer query may want very few.
#include "table/expressions/functions.hpp"
#include "table/plan/estimates.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

using JoinKind = step::Join::Kind;

/// The table of keys is read a second time, so the aggregate's input must have this many times its rows.
constexpr double kLeastRowsPerKeyRow = 8;
/// The keys must be fewer than this part of the groups.
constexpr double kMostKeptGroups = 0.5;

/// The input's column that a projection gives as `column`. Null if it computes it.
Expr column_below(const Exprs& columns, const Exprs& values, const Expr& column) {
  const std::size_t index = index_of(columns, column);
  return index < values.size() && values[index]->is_column() ? values[index] : nullptr;
}

/// Adds filtered scans of one column, each of which has every value that `column` has in `plan`, other than null.
void gather_key_scans(const Plan& plan, const Expr& column, std::vector<Plan>& scans) {
  if (!column || !contains(plan->columns, column)) return;
  if (const auto* const scan = plan->as<step::Scan>()) {
    if (!scan->filters.empty() && scan->source->is_repeatable()) scans.push_back(make_project(plan, {column}));
  } else if (const auto* const project = plan->as<step::Project>()) {
    gather_key_scans(plan->input(), column_below(project->columns, project->values, column), scans);
  } else if (plan->as<step::Filter>() != nullptr) {
    gather_key_scans(plan->input(), column, scans);
  } else if (const auto* const join = plan->as<step::Join>()) {
    const std::size_t side = contains(plan->inputs[0]->columns, column) ? 0 : 1;
    gather_key_scans(plan->inputs[side], column, scans);
    if (join->kind != JoinKind::kInner && join->kind != JoinKind::kSemi) return;
    const JoinKeys keys(*plan);
    const std::size_t key = index_of(keys.sides.at(side), column);
    if (key < keys.matches_nulls.size()) gather_key_scans(plan->inputs[1 - side], keys.sides.at(1 - side)[key], scans);
  }
}

/// `plan`, less some groups whose `column` is missing from one of `scans`.
Plan with_fewer_groups(const Plan& plan, const Expr& column, const std::vector<Plan>& scans) {
  if (!column) return plan;
  const auto* const project = plan->as<step::Project>();
  if (project != nullptr || plan->as<step::Filter>() != nullptr) {
    const Expr below = project != nullptr ? column_below(project->columns, project->values, column) : column;
    return with_inputs(plan, [&](const Plan& input) { return with_fewer_groups(input, below, scans); });
  }
  const auto* const aggregate = plan->as<step::Aggregate>();
  // A join loses the order of the rows, on which only a fold is sure not to depend.
  const auto is_fold = [](const AggregateCall& call) { return call.fold != nullptr; };
  if (aggregate == nullptr || !std::ranges::all_of(aggregate->calls, is_fold)) return plan;
  const Expr key = column_below(aggregate->key_columns, aggregate->keys, column);
  if (!key || key->is_raw) return plan;

  const Plan& rows = plan->input();
  Plan best;
  for (const Plan& keys : scans) {
    const bool pays = keys->rows < kMostKeptGroups * std::min(most_distinct(*rows, key), rows->rows) &&
                      kLeastRowsPerKeyRow * keys->input()->as<step::Scan>()->source->rows() <= rows->rows;
    if (pays && !keys->expressions().front()->is_raw && (!best || keys->rows < best->rows)) best = keys;
  }
  if (!best) return plan;
  return make_plan(plan->step, {make_join(JoinKind::kSemi, rows, best, {call("=", {key, best->columns.front()})})});
}

}  // namespace

Plan reduce_aggregates(const Plan& plan) {
  Plan rewritten = with_inputs(plan, reduce_aggregates);
  const auto* const join = rewritten->as<step::Join>();
  if (join == nullptr || join->kind == JoinKind::kFull) return rewritten;
  const JoinKeys keys(*rewritten);
  std::vector<Plan> inputs = rewritten->inputs;
  // Other joins give left rows that have no match.
  const bool reduces_left = join->kind == JoinKind::kInner || join->kind == JoinKind::kSemi;
  for (std::size_t side = reduces_left ? 0 : 1; side < 2; ++side) {
    for (std::size_t key = 0; key < keys.matches_nulls.size(); ++key) {
      std::vector<Plan> scans;
      if (!keys.matches_nulls[key]) gather_key_scans(rewritten->inputs[1 - side], keys.sides.at(1 - side)[key], scans);
      if (!scans.empty()) inputs[side] = with_fewer_groups(inputs[side], keys.sides.at(side)[key], scans);
    }
  }
  return make_plan(rewritten->step, std::move(inputs));
}

}  // namespace faro::detail
