#pragma once

#include "table/expressions/expression.hpp"

namespace faro::detail {

/// What is known of a column's values in some rows.
struct ValueRange {
  bool may_have_nulls = true;
  bool may_have_values = true;
  /// Constants of the column's type, between which every value lies. Both are null if that is not known.
  Expr least = nullptr;
  Expr greatest = nullptr;
};

using RangeOf = std::function<ValueRange(const Expr& column)>;

/// False only if no row whose columns are in these ranges meets the condition.
[[nodiscard]] bool may_hold(const Expr& condition, const RangeOf& range_of);

}  // namespace faro::detail
