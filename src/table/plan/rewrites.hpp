// Each rewrite gives a plan with the same rows, and has a file of its own.
#pragma once

#include "table/plan/plan.hpp"

namespace faro::detail {

/// Whether no row can make it fail, so that it may be computed for rows that the query would have spared it.
[[nodiscard]] bool is_plain_test(const Expr& value);

/// Moves each condition as near to the scans as it can go, and into the joins that it links.
[[nodiscard]] Plan push_filters(const Plan& plan);
/// Where an aggregate is joined with a filtered small table, keeps the rows that can have no match out of it.
[[nodiscard]] Plan reduce_aggregates(const Plan& plan);
/// Puts each run of inner joins in the order that keeps its results smallest, and a semi join as early among them as
/// it pays.
[[nodiscard]] Plan order_joins(const Plan& plan);
/// Drops a sort whose order nothing uses, or that its input already has.
[[nodiscard]] Plan remove_sorts(const Plan& plan);
/// Tells sorts and windows how few of their rows are needed, and gives a limit an order to follow.
[[nodiscard]] Plan push_limits(const Plan& plan);
/// Computes aggregates of the distinct values of one expression in two steps, so that a large group is spread over
/// tasks.
[[nodiscard]] Plan split_distinct(const Plan& plan);
/// Leaves each step only the columns that are used. The result has exactly `wanted`. No rewrite may follow it.
[[nodiscard]] Plan prune_columns(const Plan& plan, const Exprs& wanted);

/// All of them, in order.
[[nodiscard]] inline Plan optimize(const Plan& plan) {
  Plan rewritten = plan;
  for (const auto pass : {push_filters, reduce_aggregates, order_joins, split_distinct, remove_sorts, push_limits})
    rewritten = pass(rewritten);
  return prune_columns(rewritten, plan->columns);
}

}  // namespace faro::detail
