#pragma once

#include <optional>

#include "table/expressions/expression.hpp"

namespace faro::detail {

/// What a cast does with a value that the type cannot hold.
enum class OnFailure { kThrow, kNull };

/// Whether any value can be.
[[nodiscard]] bool can_cast(const DataType& from, const DataType& to);
/// Throws Error if no value of its type can be cast so, or if it is a quoted literal that cannot.
[[nodiscard]] Expr cast(const Expr& value, const DataType& type, OnFailure on_failure = OnFailure::kThrow);
/// For a CAST that a query writes. Unlike cast(), it also drops an annotation.
[[nodiscard]] Expr explicit_cast(const Expr& value, const DataType& type, OnFailure on_failure);
/// `type` must outlive the result.
[[nodiscard]] Column cast_column(const Column& column, const DataType& type, OnFailure on_failure, Arena& arena);

/// The narrowest type that holds the values of both. Empty if they are of different kinds, as text and numbers are.
[[nodiscard]] std::optional<DataType> common_type(const DataType& left, const DataType& right);
/// Whether `value` may be cast to `type` without being asked to.
[[nodiscard]] bool converts_to(const Expr& value, const DataType& type);
/// Casts all to their common type, and returns that. Throws Error, which names `user`, if they have none.
DataType unify(Exprs& values, std::string_view user);
/// A quoted literal that is a number becomes one. Anything else is returned as it is.
[[nodiscard]] Expr as_number(const Expr& value);

/// `value` divided by `unit`, with a half rounded away from zero.
[[nodiscard]] inline Int128 divide_rounding(Int128 value, Int128 unit) {
  const Int128 rest = value % unit;
  const Int128 half = unit - unit / 2;
  return value / unit + (rest >= half ? 1 : rest <= -half ? -1 : 0);
}

/// The nearest double to `value` over ten to the `scale`.
[[nodiscard]] double exact_to_double(Int128 value, int scale);

/// By a name such as `bigint`, `varchar` or `decimal`, in lower case, and the numbers in its brackets. Throws Error.
[[nodiscard]] DataType type_named(std::string_view name, const std::vector<int>& modifiers = {});

}  // namespace faro::detail
