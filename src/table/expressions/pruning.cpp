#include "table/expressions/pruning.hpp"

#include <algorithm>

#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

bool keeps_order(const DataType& from, const DataType& to) {
  const auto is_instant = [](const DataType& type) {
    return type.id == TypeId::kDate || type.id == TypeId::kTimestamp;
  };
  return (from.is_number() && to.is_number()) || (is_instant(from) && is_instant(to));
}

ValueRange range_of_value(const Expr& value, const RangeOf& range_of) {
  if (value->is_column()) return range_of(value);
  if (value->is_null()) return {true, false};
  if (value->is_constant()) return {false, true, value, value};
  if (!value->is_call("cast") || !keeps_order(value->arguments.front()->type, value->type)) return {};
  ValueRange range = range_of_value(value->arguments.front(), range_of);
  if (!range.least) return range;
  return {range.may_have_nulls, range.may_have_values, cast(range.least, value->type),
          cast(range.greatest, value->type)};
}

/// A bound that could not be cast leaves a comparison that is no constant.
bool may_be_true(const Expr& condition) { return !condition->is_constant() || is_true(condition); }

bool comparison_may_hold(std::string_view name, const ValueRange& left, const ValueRange& right) {
  if (!left.may_have_values || !right.may_have_values) return false;
  if (!left.least || !right.least) return true;
  if (name == "=") return comparison_may_hold("<=", left, right) && comparison_may_hold(">=", left, right);
  const bool rises = may_be_true(call(name, {left.least, right.greatest}));
  return rises || may_be_true(call(name, {left.greatest, right.least}));
}

}  // namespace

bool may_hold(const Expr& condition, const RangeOf& range_of) {
  const Exprs& arguments = condition->arguments;
  const auto holds = [&](const Expr& argument) { return may_hold(argument, range_of); };
  const auto range = [&](std::size_t argument) { return range_of_value(arguments[argument], range_of); };
  if (condition->kind == Expression::Kind::kAnd) return std::ranges::all_of(arguments, holds);
  if (condition->kind == Expression::Kind::kOr) return std::ranges::any_of(arguments, holds);
  if (condition->is_call("IS NULL")) return range(0).may_have_nulls;
  if (condition->is_call("IS NOT NULL")) return range(0).may_have_values;
  for (const std::string_view name : {"=", "<>", "<", "<=", ">", ">="}) {
    if (condition->is_call(name)) return comparison_may_hold(name, range(0), range(1));
  }
  return may_be_true(condition);
}

}  // namespace faro::detail
