#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// Whether the rows are known to be in this order.
bool is_sorted_by(const PlanNode& plan, SortKeys keys) {
  const auto starts_with_keys = [&](const SortKeys& order) {
    return keys.size() <= order.size() && std::equal(keys.begin(), keys.end(), order.begin());
  };
  if (const auto* const sort = plan.as<step::Sort>()) return starts_with_keys(sort->keys);
  if (const auto* const window = plan.as<step::Window>())
    return window->partition.empty() && starts_with_keys(window->order);
  if (const auto* const project = plan.as<step::Project>()) {
    const Substitution below(project->columns, project->values);
    for (SortKey& key : keys) {
      if (!key.value->is_column()) return false;
      key.value = below(key.value);
    }
  } else if (plan.as<step::Filter>() == nullptr && plan.as<step::Limit>() == nullptr) {
    return false;
  }
  return is_sorted_by(*plan.input(), std::move(keys));
}

bool uses_input_order(const PlanNode& plan, bool is_own_order_used) {
  const auto depends_on_order = [](const AggregateCall& call) { return call.ties != AggregateCall::Ties::kByValue; };
  return std::visit(
      Overloaded{
          [&](const step::Aggregate& aggregate) { return std::ranges::any_of(aggregate.calls, depends_on_order); },
          [&](const step::Join&) { return is_own_order_used && plan.is_ordered; },
          [](const step::Limit&) { return true; }, [](const step::Window&) { return true; },
          [](const step::Number&) { return true; }, [](const step::Extension&) { return true; },
          [&](const step::Sort& sort) { return is_own_order_used || sort.ties != step::Sort::Ties::kStable; },
          [&](const auto&) { return is_own_order_used; }},
      plan.step);
}

Plan without_idle_sorts(const Plan& plan, bool is_order_used) {
  const bool uses_order = uses_input_order(*plan, is_order_used);
  Plan rewritten = with_inputs(plan, [uses_order](const Plan& input) { return without_idle_sorts(input, uses_order); });
  const auto* const sort = rewritten->as<step::Sort>();
  const bool is_idle = sort != nullptr && sort->ties == step::Sort::Ties::kStable &&
                       (!is_order_used || is_sorted_by(*rewritten->input(), sort->keys));
  return is_idle ? rewritten->input() : rewritten;
}

}  // namespace

Plan remove_sorts(const Plan& plan) { return without_idle_sorts(plan, true); }

}  // namespace faro::detail
