// Greedy operator ordering: the two inputs whose join is smallest are joined, until one is left.
#include "table/plan/estimates.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// Finding the order takes time in proportion to the cube of the inputs. More than this are joined as they are written.
constexpr std::size_t kMostOrderedInputs = 32;

bool is_inner_join(const Plan& plan) {
  return plan->as<step::Join>() != nullptr && plan->as<step::Join>()->kind == step::Join::Kind::kInner;
}

void gather_joined(const Plan& plan, std::vector<Plan>& inputs, Exprs& conditions) {
  if (!is_inner_join(plan)) return inputs.push_back(order_joins(plan));
  for (const Plan& input : plan->inputs) gather_joined(input, inputs, conditions);
  conditions = std::move(conditions) + plan->as<step::Join>()->conditions;
}

/// With the conditions that the two can answer between them.
Plan join_pair(const Plan& left, const Plan& right, const Exprs& conditions) {
  const ColumnSet both(left->columns + right->columns);
  Exprs own;
  std::ranges::copy_if(conditions, std::back_inserter(own),
                       [&](const Expr& condition) { return both.covers(condition); });
  return make_join(step::Join::Kind::kInner, left, right, std::move(own));
}

/// A semi join filters its left rows, so it goes onto an input of their join, where that has no more of them.
Plan lowered_semi_join(const Plan& left, const Plan& right, const Exprs& conditions) {
  const auto suits = [&](const Plan& input) {
    const ColumnSet both(input->columns + right->columns);
    return input->rows <= left->rows && std::ranges::all_of(conditions, [&](const Expr& condition) {
             return is_plain_test(condition) && both.covers(condition);
           });
  };
  std::vector<Plan> inputs = left->inputs;
  const auto input = is_inner_join(left) ? std::ranges::find_if(inputs, suits) : inputs.end();
  if (input == inputs.end()) return make_join(step::Join::Kind::kSemi, left, right, conditions);
  *input = lowered_semi_join(*input, right, conditions);
  return make_plan(left->step, std::move(inputs));
}

}  // namespace

Plan order_joins(const Plan& plan) {
  if (const auto* const join = plan->as<step::Join>(); join != nullptr && join->kind == step::Join::Kind::kSemi)
    return lowered_semi_join(order_joins(plan->inputs[0]), order_joins(plan->inputs[1]), join->conditions);
  if (!is_inner_join(plan)) return with_inputs(plan, order_joins);
  std::vector<Plan> inputs;
  Exprs conditions;
  gather_joined(plan, inputs, conditions);
  while (inputs.size() > 1) {
    Plan best;
    // A join without keys comes after any that has them.
    std::pair<bool, double> least_cost;
    std::pair<std::size_t, std::size_t> chosen;
    const std::size_t tried = inputs.size() > kMostOrderedInputs ? 2 : inputs.size();
    for (std::size_t second = 1; second < tried; ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        const bool swaps = inputs[first]->rows < inputs[second]->rows;
        const Plan joined = join_pair(inputs[swaps ? second : first], inputs[swaps ? first : second], conditions);
        const std::pair cost(JoinKeys(*joined).empty(), joined->rows);
        if (!best || cost < least_cost)
          std::tie(best, least_cost, chosen) = std::tuple(joined, cost, std::pair(first, second));
      }
    }
    std::erase_if(conditions,
                  [&](const Expr& condition) { return contains(best->as<step::Join>()->conditions, condition); });
    inputs[chosen.first] = best;
    inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(chosen.second));
  }
  return inputs.front();
}

}  // namespace faro::detail
