#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// One task takes this many rows from each map task. More are sorted by all the tasks.
constexpr std::uint64_t kMostTopRows = 100'000;

Plan with_needed_rows(const Plan& plan, std::uint64_t rows) {
  if (plan->as<step::Project>() != nullptr)
    return with_inputs(plan, [rows](const Plan& input) { return with_needed_rows(input, rows); });
  const auto* const sort = plan->as<step::Sort>();
  if (sort == nullptr || sort->ties != step::Sort::Ties::kStable || rows > kMostTopRows) return plan;
  step::Sort top = *sort;
  top.limit = rows;
  return make_plan(std::move(top), plan->inputs);
}

/// The greatest value of `number` that passes the condition, if it sets one.
std::optional<std::int64_t> upper_bound_of(const Expr& number, const Expr& condition) {
  if (condition->kind != Expression::Kind::kCall || condition->arguments.size() != 2) return std::nullopt;
  const bool is_first = condition->arguments[0] == number;
  const std::optional<std::int64_t> bound = integer_of(condition->arguments[is_first ? 1 : 0]);
  if (!bound || (!is_first && condition->arguments[1] != number)) return std::nullopt;
  if (condition->is_call("=") || condition->is_call(is_first ? "<=" : ">=")) return std::max<std::int64_t>(*bound, 0);
  return condition->is_call(is_first ? "<" : ">") ? std::optional(std::max<std::int64_t>(*bound, 1) - 1) : std::nullopt;
}

/// A filter on row_number() spares its window the later rows, unless another of its functions looks at them.
Plan limit_window(const Plan& filter) {
  const auto* const found = filter->input()->as<step::Window>();
  if (found == nullptr || !std::ranges::all_of(found->calls, &WindowCall::streams)) return filter;
  step::Window window = *found;
  for (const WindowCall& call : window.calls) {
    for (const Expr& condition : filter->as<step::Filter>()->conditions) {
      const std::optional<std::int64_t> bound = upper_bound_of(call.result, condition);
      if (bound && call.kind == WindowCall::Kind::kRowNumber)
        window.limit = std::min(window.limit.value_or(step::Limit::kAll), static_cast<std::uint64_t>(*bound));
    }
  }
  return make_plan(filter->step, {make_plan(std::move(window), filter->input()->inputs)});
}

}  // namespace

Plan push_limits(const Plan& plan) {
  Plan rewritten = with_inputs(plan, push_limits);
  if (rewritten->as<step::Filter>() != nullptr) return limit_window(rewritten);
  const auto* const limit = rewritten->as<step::Limit>();
  if (limit == nullptr) return rewritten;
  // Rows that have no order would otherwise be chosen by how they were partitioned.
  const Plan ordered = rewritten->input()->is_ordered ? rewritten->input() : make_plan(step::Sort{}, rewritten->inputs);
  return make_plan(*limit, {with_needed_rows(ordered, limit->offset + limit->count)});
}

}  // namespace faro::detail
