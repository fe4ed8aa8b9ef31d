// Builds typed expressions. Each of these adds the casts that its arguments need, and throws Error if they do not fit.
#pragma once

#include "table/expressions/cast.hpp"
#include "table/expressions/expression.hpp"

namespace faro::detail {

/// A scalar function by its name in lower case, or an operator such as `+`, `<=`, `NOT`, `LIKE` or `IS NULL`.
[[nodiscard]] Expr call(std::string_view name, Exprs arguments);
[[nodiscard]] bool is_scalar_function(std::string_view name);
[[nodiscard]] std::vector<std::string> scalar_function_names();

/// `clause` is for the message.
[[nodiscard]] Expr as_condition(const Expr& value, std::string_view clause);
[[nodiscard]] Expr all_of(const Exprs& conditions);
[[nodiscard]] Expr any_of(const Exprs& conditions);
[[nodiscard]] inline Expr is_not_null(Expr value) { return call("IS NOT NULL", {std::move(value)}); }
/// The parts that an AND joins, at any depth. Those that are plainly true are left out.
[[nodiscard]] Exprs conjuncts_of(const Expr& condition);

/// Each condition and its value, and last the value for all other rows.
[[nodiscard]] Expr case_of(Exprs parts);
[[nodiscard]] Expr coalesce(Exprs values);
[[nodiscard]] Expr is_in(const Expr& value, const Exprs& list);
/// A struct's member, or a map's value.
[[nodiscard]] Expr member_of(const Expr& value, const std::string& name);
[[nodiscard]] Expr make_struct(const std::vector<std::string>& names, Exprs values);

}  // namespace faro::detail
