#include "table/operators/operator.hpp"

#include "base/checksum.hpp"

namespace faro::detail {

namespace {

bool keeps_every_row(const PlanNode& plan) {
  return std::visit(
      Overloaded{[](const step::Project&) { return true; },
                 [](const step::Sort& sort) { return !sort.limit && sort.ties != step::Sort::Ties::kFirstOnly; },
                 [](const step::ReadRecords& read) { return !read.bad_records.are_skipped; },
                 [](const auto&) { return false; }},
      plan.step);
}

}  // namespace

StepOperator::StepOperator(Plan plan, std::vector<OperatorPtr> inputs, bool can_probe)
    : Operator({inputs.begin(), inputs.end()}, {.can_probe = can_probe && inputs.front()->traits().can_probe,
                                                .arguments = checksum(0, describe_step(*plan), describe(plan->columns)),
                                                .keeps_records = keeps_every_row(*plan)}),
      plan_(std::move(plan)),
      inputs_(std::move(inputs)) {}

OperatorPtr make_operator(const Plan& plan) {
  std::vector<OperatorPtr> inputs;
  if (plan->as<step::Extension>() == nullptr)
    std::ranges::transform(plan->inputs, std::back_inserter(inputs), make_operator);
  return std::visit(Overloaded{[&](const step::Scan&) { return make_scan_operator(plan); },
                               [&](const step::Values&) { return make_values_operator(plan); },
                               [&](const step::Filter&) { return make_filter_operator(plan, inputs[0]); },
                               [&](const step::Project&) { return make_project_operator(plan, inputs[0]); },
                               [&](const step::Unnest&) { return make_unnest_operator(plan, inputs[0]); },
                               [&](const step::Aggregate&) { return make_aggregate_operator(plan, inputs[0]); },
                               [&](const step::Join&) { return make_join_operator(plan, inputs); },
                               [&](const step::Sort&) { return make_sort_operator(plan, inputs[0]); },
                               [&](const step::Window&) { return make_window_operator(plan, inputs[0]); },
                               [&](const step::Limit&) { return make_limit_operator(plan, inputs[0]); },
                               [&](const step::ReadRecords&) { return make_read_operator(plan, inputs[0]); },
                               [&](const step::Reread&) { return make_reread_operator(plan, inputs[0]); },
                               [&](const step::Pick&) { return make_pick_operator(plan, inputs); },
                               [&](const step::Number&) { return make_number_operator(plan, inputs[0]); },
                               [&](const step::Repartition&) { return make_repartition_operator(plan, inputs[0]); },
                               [&](const step::Extension&) { return make_extension_operator(plan); },
                               [&](const step::Union&) { return make_union_operator(plan, inputs); }},
                    plan->step);
}

ColumnPicker::ColumnPicker(const Exprs& available, const Exprs& wanted) : picked_(wanted.size()) {
  const ColumnSet known(available);
  for (const Expr& column : wanted) indices_.push_back(known.index_of(*column));
}

Batch side_by_side(const Batch& left, const Batch& right, Arena& arena) {
  const std::span columns(arena.allocate<Column>(left.columns.size() + right.columns.size()),
                          left.columns.size() + right.columns.size());
  std::ranges::copy(right.columns, std::ranges::copy(left.columns, columns.begin()).out);
  return {columns, left.rows};
}

}  // namespace faro::detail
