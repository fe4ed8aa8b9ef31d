#include "table/plan/subqueries.hpp"

#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

/// A subquery that no longer reads the outer query's columns, and the conditions that did.
struct Decorrelated {
  Plan plan;
  Exprs conditions;
};

[[noreturn]] void refuse_correlation(std::string_view where) {
  fail(kBadUsage, "a subquery reads a column of the query around it {}: write it as a join", where);
}

Decorrelated decorrelate(const Plan& plan);

void require_own_columns(const PlanNode& node, std::string_view where) {
  const ColumnSet known(node.input()->columns);
  if (!std::ranges::all_of(node.expressions(), [&](const Expr& value) { return known.covers(value); }))
    refuse_correlation(where);
}

/// Takes the conditions that read other columns than `plan` has out of `conditions`.
Exprs take_outer(Exprs& conditions, const Exprs& columns) {
  const ColumnSet known(columns);
  const auto outer = std::stable_partition(conditions.begin(), conditions.end(),
                                           [&](const Expr& condition) { return known.covers(condition); });
  Exprs taken(outer, conditions.end());
  conditions.erase(outer, conditions.end());
  return taken;
}

/// A step that works on all rows can work instead on each group of equal keys, if equalities are all that link the
/// queries. Returns the subquery's side of each, and lets `rename` say what that is above the step.
Exprs correlation_keys(Decorrelated& inner, const std::function<Expr(const Expr&)>& rename) {
  const ColumnSet own(inner.plan->columns);
  Exprs keys;
  for (Expr& condition : inner.conditions) {
    if (!own.meets(condition)) continue;
    Exprs sides = condition->arguments;
    const bool is_equality = condition->is_call("=") || condition->is_call("IS NOT DISTINCT FROM");
    if (is_equality && own.meets(sides[1])) std::swap(sides[0], sides[1]);
    if (!is_equality || !own.covers(sides[0]) || own.meets(sides[1]))
      refuse_correlation(fmt::format("in {}, where it may use only equalities", describe(condition)));
    keys.push_back(sides[0]);
    condition = call(condition->name, {rename(sides[0]), sides[1]});
  }
  return keys;
}

/// Without keys of its own, the result lacks the row that it would have for an outer row that nothing matches.
Decorrelated decorrelate_aggregate(const PlanNode& node) {
  require_own_columns(node, "inside an aggregate or GROUP BY");
  Decorrelated inner = decorrelate(node.input());
  step::Aggregate aggregate = *node.as<step::Aggregate>();
  const Exprs keys =
      correlation_keys(inner, [&](const Expr& key) { return aggregate.key_columns.emplace_back(new_column_for(key)); });
  aggregate.keys = std::move(aggregate.keys) + keys;
  return {make_plan(std::move(aggregate), {inner.plan}), inner.conditions};
}

Decorrelated decorrelate_limit(const PlanNode& node) {
  const auto* const sort = node.input()->as<step::Sort>();
  if (sort != nullptr) require_own_columns(*node.input(), "in ORDER BY");
  Decorrelated inner = decorrelate(sort != nullptr ? node.input()->input() : node.input());
  const Exprs keys = correlation_keys(inner, std::identity());
  return {make_top_rows(inner.plan, keys, sort != nullptr ? sort->keys : SortKeys{}, *node.as<step::Limit>()),
          inner.conditions};
}

Decorrelated decorrelate_join(const PlanNode& node) {
  step::Join join = *node.as<step::Join>();
  const Decorrelated left = decorrelate(node.inputs[0]);
  const Decorrelated right = decorrelate(node.inputs[1]);
  const Exprs others = right.conditions + take_outer(join.conditions, left.plan->columns + right.plan->columns);
  if ((join.kind != step::Join::Kind::kInner && !others.empty()) ||
      (join.kind == step::Join::Kind::kFull && !left.conditions.empty())) {
    refuse_correlation("in an outer join, or from a subquery of its own");
  }
  return {make_plan(std::move(join), {left.plan, right.plan}), left.conditions + others};
}

Decorrelated decorrelate(const Plan& plan) {
  if (!plan->is_correlated) return {plan};
  if (plan->as<step::Sort>() != nullptr) {
    require_own_columns(*plan, "in ORDER BY");
    const Decorrelated inner = decorrelate(plan->input());
    return {make_plan(plan->step, {inner.plan}), inner.conditions};
  }
  if (plan->as<step::Limit>() != nullptr) return decorrelate_limit(*plan);
  if (plan->as<step::Join>() != nullptr) return decorrelate_join(*plan);
  if (const auto* const aggregate = plan->as<step::Aggregate>(); aggregate != nullptr && !aggregate->keys.empty())
    return decorrelate_aggregate(*plan);
  if (const auto* const filter = plan->as<step::Filter>()) {
    const Decorrelated inner = decorrelate(plan->input());
    Exprs own = filter->conditions;
    const Exprs outer = take_outer(own, inner.plan->columns);
    return {make_filter(inner.plan, own), inner.conditions + outer};
  }
  const auto* const project = plan->as<step::Project>();
  if (project == nullptr) refuse_correlation("under a window, a set operation, unnest or a nested aggregate");
  require_own_columns(*plan, "in its select list");
  const Decorrelated inner = decorrelate(plan->input());
  const Exprs passed = ColumnSet(inner.conditions).among(inner.plan->columns);
  return {make_project(inner.plan, project->columns + passed, project->values + passed), inner.conditions};
}

/// A subquery that is an aggregate without keys has exactly one row, unless its HAVING drops that.
struct OneRow {
  Plan aggregate;
  /// In terms of the aggregate's columns.
  Exprs values;
  Exprs conditions;

  static std::optional<OneRow> of(Plan plan) {
    OneRow row{nullptr, plan->columns};
    for (;; plan = plan->input()) {
      const auto* const limit = plan->as<step::Limit>();
      if (const auto* const project = plan->as<step::Project>()) {
        const Substitution below(project->columns, project->values);
        row = {nullptr, below(row.values), below(row.conditions)};
      } else if (const auto* const filter = plan->as<step::Filter>()) {
        row.conditions = filter->conditions + row.conditions;
      } else if (plan->as<step::Sort>() == nullptr && (limit == nullptr || limit->count == 0 || limit->offset != 0)) {
        break;
      }
    }
    row.aggregate = plan;
    const auto* const aggregate = plan->as<step::Aggregate>();
    return aggregate != nullptr && aggregate->keys.empty() ? std::optional(row) : std::nullopt;
  }

  /// Afterwards the values and the conditions are in terms of the columns of `outer`.
  void join_to(Plan& outer) {
    // Another use of the subquery may be joined to `outer` too, so the results get new columns.
    step::Aggregate renamed = *aggregate->as<step::Aggregate>();
    Exprs results;
    for (AggregateCall& result : renamed.calls) {
      const bool counts = result.result->name.starts_with("count");
      result.result = new_column_for(result.result);
      results.push_back(counts ? coalesce({result.result, integer_constant(0)}) : result.result);
    }
    const Decorrelated inner = decorrelate_aggregate(*make_plan(std::move(renamed), aggregate->inputs));
    outer = make_join(step::Join::Kind::kLeft, outer, inner.plan, inner.conditions);
    const Substitution joined(aggregate->columns, results);
    values = joined(values);
    conditions = joined(conditions);
  }
};

/// Neither the select list nor the order matters to whether there is a row.
Plan rows_only(Plan plan) {
  const auto keeps_a_row = [&] {
    const auto* const limit = plan->as<step::Limit>();
    return plan->as<step::Project>() != nullptr || plan->as<step::Sort>() != nullptr ||
           (limit != nullptr && limit->count != 0 && limit->offset == 0);
  };
  while (plan->is_correlated && keeps_a_row()) plan = plan->input();
  return plan;
}

Plan join_matches(step::Join::Kind kind, const Plan& outer, const Plan& subquery, const Exprs& conditions) {
  const Decorrelated inner = decorrelate(subquery);
  return make_join(kind, outer, inner.plan, inner.conditions + conditions);
}

Expr only_value(const Expr& count, const Expr& value) {
  return Invocation{"only", {count, value}}.finish(value->type, [](const Call& rows) {
    for (const std::int64_t found : std::span(rows.arguments[0].as<std::int64_t>(), rows.rows)) {
      if (found > 1)
        fail(kBadData, "a subquery that stands for one value has {} rows: add LIMIT 1, or an aggregate", found);
    }
    return rows.arguments[1];
  });
}

}  // namespace

Expr join_scalar(Plan& outer, const Plan& subquery) {
  if (std::optional<OneRow> row = OneRow::of(subquery)) {
    row->join_to(outer);
    return row->conditions.empty() ? row->values[0]
                                   : case_of({all_of(row->conditions), row->values[0], null_constant()});
  }
  const Plan counted =
      make_aggregate(subquery, {}, {bind_aggregate({"count"}), bind_aggregate({"min", subquery->columns})});
  return join_scalar(outer, make_project(counted, {only_value(counted->columns[0], counted->columns[1])}));
}

Expr join_exists(Plan& outer, const Plan& subquery) {
  if (std::optional<OneRow> row = OneRow::of(subquery)) {
    row->join_to(outer);
    return coalesce({all_of(row->conditions), boolean_constant(false)});
  }
  if (!subquery->is_correlated)
    return call(">",
                {join_scalar(outer, make_aggregate(subquery, {}, {bind_aggregate({"count"})})), integer_constant(0)});
  outer = join_matches(step::Join::Kind::kMark, outer, rows_only(subquery), {});
  return outer->columns.back();
}

Expr join_any(Plan& outer, const Expr& value, std::string_view comparison, const Plan& subquery) {
  if (std::optional<OneRow> row = OneRow::of(subquery)) {
    row->join_to(outer);
    return case_of({all_of(row->conditions), call(comparison, {value, row->values[0]}), boolean_constant(false)});
  }
  const Expr& candidate = subquery->columns.front();
  outer = join_matches(step::Join::Kind::kMark, outer, subquery, {call(comparison, {value, candidate})});
  const Expr matches = outer->columns.back();
  const Expr has_null = join_exists(outer, make_filter(subquery, {call("IS NULL", {candidate})}));
  const Expr is_unknown = any_of({has_null, all_of({call("IS NULL", {value}), join_exists(outer, subquery)})});
  return case_of({matches, boolean_constant(true), is_unknown, null_constant(), boolean_constant(false)});
}

void filter_by_exists(Plan& outer, const Plan& subquery, const Exprs& conditions, bool negates) {
  if (OneRow::of(subquery) || (conditions.empty() && !subquery->is_correlated)) {
    const Expr exists = join_exists(outer, make_filter(subquery, conditions));
    outer = make_filter(outer, {negates ? call("NOT", {exists}) : exists});
    return;
  }
  outer = join_matches(negates ? step::Join::Kind::kAnti : step::Join::Kind::kSemi, outer,
                       conditions.empty() ? rows_only(subquery) : subquery, conditions);
}

}  // namespace faro::detail
