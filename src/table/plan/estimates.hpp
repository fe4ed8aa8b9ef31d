// Guesses at the sizes of results. They decide the order of joins, and never a result.
#pragma once

#include "table/plan/plan.hpp"

namespace faro::detail {

/// From the estimates of its inputs.
[[nodiscard]] double estimate_rows(const PlanNode& node);
/// Before the conditions of its last steps, which a task applies as it reads.
[[nodiscard]] double unfiltered_rows(const PlanNode& plan);
/// Whether it gives a row for each of a source's, so that its estimate rests on no guess about conditions.
[[nodiscard]] bool is_whole_table(const PlanNode& plan);

/// The most different values that `value` may have in the rows of `plan`, before any filter.
[[nodiscard]] double most_distinct(const PlanNode& plan, const Expr& value);

/// The fraction of rows that pass the condition.
[[nodiscard]] double selectivity(const Expr& condition);

/// The fraction of all pairs of rows that have equal `keys`. A join is taken to be from a foreign key to a primary one.
[[nodiscard]] double key_selectivity(const PlanNode& left, const PlanNode& right, const JoinKeys& keys);

}  // namespace faro::detail
