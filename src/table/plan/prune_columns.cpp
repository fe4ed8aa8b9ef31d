#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// Keeps the items at the places where `columns` has one that is used.
template <class Item>
std::vector<Item> beside_used(const std::vector<Item>& items, const Exprs& columns, const ColumnSet& used) {
  std::vector<Item> kept;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (used.contains(columns[index])) kept.push_back(items[index]);
  }
  return kept;
}

/// The step without what nothing uses.
Step trimmed_step(const PlanNode& node, const Exprs& wanted) {
  const ColumnSet used(wanted);
  const auto is_unused = [&](const auto& call) { return !used.contains(call.result); };
  Step trimmed = node.step;
  std::visit(Overloaded{[&](step::Scan& scan) {
                          const ColumnSet read(wanted + scan.filters);
                          scan.indices = beside_used(scan.indices, scan.columns, read);
                          scan.columns = read.among(scan.columns);
                        },
                        [&](step::Project& project) {
                          project = {wanted, Substitution(project.columns, project.values)(wanted)};
                        },
                        [&](step::Aggregate& aggregate) { std::erase_if(aggregate.calls, is_unused); },
                        [&](step::Window& window) { std::erase_if(window.calls, is_unused); }, [](auto&) {}},
             trimmed);
  return trimmed;
}

}  // namespace

Plan prune_columns(const Plan& plan, const Exprs& wanted) {
  // Two uses of one query must break its ties alike, so its select list is kept whole, whatever each of them reads.
  if (plan->as<step::Project>() != nullptr && wanted != plan->columns && plan->lies_over_ties())
    return make_project(prune_columns(plan, plan->columns), wanted, wanted);
  const PlanNode trimmed{trimmed_step(*plan, wanted)};
  const bool passes_columns = trimmed.as<step::Project>() == nullptr && trimmed.as<step::Aggregate>() == nullptr;
  const ColumnSet needed((passes_columns ? wanted : Exprs{}) + trimmed.expressions());
  std::vector<Plan> inputs;
  for (const Plan& input : plan->inputs) {
    if (const auto* const all = plan->as<step::Union>()) {
      inputs.push_back(prune_columns(input, Substitution(all->columns, input->columns)(wanted)));
    } else if (plan->as<step::Extension>() != nullptr) {
      inputs.push_back(prune_columns(input, input->columns));
    } else {
      inputs.push_back(
          prune_columns(input, plan->as<step::Limit>() != nullptr ? wanted : needed.among(input->columns)));
    }
  }
  return make_plan(trimmed.step, std::move(inputs), wanted);
}

}  // namespace faro::detail
