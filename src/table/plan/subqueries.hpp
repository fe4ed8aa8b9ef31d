// Turns subqueries into joins. Each function joins `subquery` to `outer`, whose columns the subquery may read, and
// leaves the result in `outer`. It throws Error for a correlation that no join can stand for.
#pragma once

#include "table/plan/plan.hpp"

namespace faro::detail {

/// Returns the value of the subquery's one column: null if it has no row, and an error if it has several.
[[nodiscard]] Expr join_scalar(Plan& outer, const Plan& subquery);
/// Returns whether it has a row.
[[nodiscard]] Expr join_exists(Plan& outer, const Plan& subquery);
/// Returns `value comparison ANY (subquery)`, which is null where no row is known to match, but one might.
[[nodiscard]] Expr join_any(Plan& outer, const Expr& value, std::string_view comparison, const Plan& subquery);

/// Keeps the rows for which the subquery has a row, or with `negates` none, that meets `conditions`.
void filter_by_exists(Plan& outer, const Plan& subquery, const Exprs& conditions, bool negates);

}  // namespace faro::detail
