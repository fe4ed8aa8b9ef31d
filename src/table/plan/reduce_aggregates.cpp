// Semi-join reduction. A correlated subquery with an aggregate becomes a join with all of its groups, of which the
// outer query may want very few.
#include "table/expressions/cast.hpp"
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

/// A key without the cast that widened it for the comparison. Integers compare alike in any type that holds them.
Expr without_widening(const Expr& key) {
  if (!key->is_call("cast")) return key;
  const Expr& narrow = key->arguments.front();
  return narrow->type.is_integer() && common_type(narrow->type, key->type) == key->type && key->type.is_integer()
             ? narrow
             : key;
}

/// A column of a filtered scan.
struct KeyScan {
  Plan scan;
  Expr column;
};

bool can_reread(const step::Scan& scan) {
  // A read of fewer columns skips fewer rows, and a condition might fail on those.
  return scan.source->is_repeatable() &&
         (!scan.source->skips_bad_rows() || std::ranges::all_of(scan.filters, is_plain_test));
}

/// Adds scans, each of which has every value that `column` has in `plan`, other than null.
void gather_key_scans(const Plan& plan, const Expr& column, std::vector<KeyScan>& scans) {
  if (!column || !contains(plan->columns, column)) return;
  if (const auto* const scan = plan->as<step::Scan>()) {
    if (!scan->filters.empty() && !column->is_raw && can_reread(*scan)) scans.push_back({plan, column});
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

bool is_semi_join_on(const PlanNode& plan, const Expr& key) {
  const auto* const join = plan.as<step::Join>();
  return join != nullptr && join->kind == JoinKind::kSemi && contains(JoinKeys(plan).sides[0], key);
}

/// `plan`, less some groups whose `column` is missing from one of `scans`.
Plan with_fewer_groups(const Plan& plan, const Expr& column, const std::vector<KeyScan>& scans) {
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
  const KeyScan* best = nullptr;
  for (const KeyScan& keys : scans) {
    const bool pays = keys.scan->rows < kMostKeptGroups * std::min(most_distinct(*rows, key), rows->rows) &&
                      kLeastRowsPerKeyRow * keys.scan->as<step::Scan>()->source->rows() <= rows->rows;
    if (pays && (best == nullptr || keys.scan->rows < best->scan->rows)) best = &keys;
  }
  if (best == nullptr || is_semi_join_on(*rows, key)) return plan;
  const Plan keys = make_project(make_plan(step::Reread{}, {best->scan}), {best->column});
  return make_plan(plan->step, {make_join(JoinKind::kSemi, rows, keys, {call("=", {key, keys->columns.front()})})});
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
      if (keys.matches_nulls[key]) continue;
      std::vector<KeyScan> scans;
      gather_key_scans(rewritten->inputs[1 - side], without_widening(keys.sides.at(1 - side)[key]), scans);
      if (!scans.empty())
        inputs[side] = with_fewer_groups(inputs[side], without_widening(keys.sides.at(side)[key]), scans);
    }
  }
  return make_plan(rewritten->step, std::move(inputs));
}

}  // namespace faro::detail
