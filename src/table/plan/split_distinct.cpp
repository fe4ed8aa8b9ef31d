#include "table/expressions/functions.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {

Plan split_distinct(const Plan& plan) {
  Plan rewritten = with_inputs(plan, split_distinct);
  const auto* const aggregate = rewritten->as<step::Aggregate>();
  if (aggregate == nullptr || aggregate->calls.empty()) return rewritten;
  const AggregateCall& first = aggregate->calls.front();
  const auto is_like_first = [&](const AggregateCall& call) {
    return call.of_distinct && call.of_distinct->fold && is_same(call.argument, first.argument) &&
           is_same(call.filter, is_not_null(call.argument));
  };
  if (!std::ranges::all_of(aggregate->calls, is_like_first)) return rewritten;

  const Plan distinct = make_aggregate(rewritten->input(), aggregate->keys + Exprs{first.argument}, {});
  step::Aggregate outer{aggregate->key_columns, {distinct->columns.begin(), distinct->columns.end() - 1}, {}};
  for (const AggregateCall& call : aggregate->calls) {
    AggregateCall& plain = outer.calls.emplace_back(*call.of_distinct);
    plain.result = call.result;
    plain.argument = Substitution(ColumnSet({plain.argument}).list(), {distinct->columns.back()})(plain.argument);
  }
  return make_plan(std::move(outer), {distinct});
}

}  // namespace faro::detail
