#include "columns/cell.hpp"
#include "table/expressions/functions.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

using JoinKind = step::Join::Kind;

/// A condition that would grow past this is left above a projection.
constexpr std::size_t kMostPushedNodes = 1000;

Plan push_into(const Plan& plan, Exprs conditions);

/// Takes out those for which `moves` holds, and returns them.
template <class Predicate>
Exprs take_if(Exprs& conditions, const Predicate& moves) {
  const auto taken = std::stable_partition(conditions.begin(), conditions.end(), std::not_fn(moves));
  Exprs moved(taken, conditions.end());
  conditions.erase(taken, conditions.end());
  return moved;
}

Exprs take_covered(Exprs& conditions, const Exprs& columns) {
  return take_if(conditions, [known = ColumnSet(columns)](const Expr& condition) { return known.covers(condition); });
}

/// `(a AND b) OR (a AND c)` is `a AND (b OR c)`. That frees an equality that every branch repeats.
Exprs factored(const Expr& condition) {
  if (condition->kind != Expression::Kind::kOr) return {condition};
  std::vector<Exprs> branches;
  for (const Expr& branch : condition->arguments) branches.push_back(conjuncts_of(branch));
  Exprs common = branches.front();
  for (const Exprs& branch : branches) {
    std::erase_if(common, [&](const Expr& part) { return !part->is_call("=") || !contains(branch, part); });
  }
  if (common.empty()) return {condition};
  Exprs rests;
  for (Exprs& branch : branches) {
    std::erase_if(branch, [&](const Expr& part) { return contains(common, part); });
    rests.push_back(all_of(branch));
  }
  return common + conjuncts_of(any_of(rests));
}

Exprs simplified(const Exprs& conditions) {
  Exprs parts;
  for (const Expr& condition : conditions) {
    for (const Expr& part : conjuncts_of(condition)) parts = std::move(parts) + factored(part);
  }
  return parts;
}

/// What the ORs among `conditions` say about one side of a join alone.
Exprs implied_for(const Exprs& conditions, const Exprs& columns) {
  Exprs implied;
  for (const Expr& condition : conditions) {
    if (condition->kind != Expression::Kind::kOr) continue;
    Exprs choices;
    for (const Expr& branch : condition->arguments) {
      Exprs parts = conjuncts_of(branch);
      std::erase_if(parts, std::not_fn(is_plain_test));
      choices.push_back(all_of(take_covered(parts, columns)));
    }
    if (std::ranges::none_of(choices, is_true)) implied.push_back(any_of(choices));
  }
  return implied;
}

/// What `tests` of one side's keys say about the other side's, which must equal them.
Exprs carried_over(const Exprs& tests, const Exprs& keys, const Exprs& other_keys) {
  Exprs carried;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const Expr& key = keys[index];
    if (!key->is_column() || !other_keys[index]->is_column() || key->type != other_keys[index]->type) continue;
    if (key->is_raw || other_keys[index]->is_raw) continue;
    const ColumnSet own(Exprs{key});
    for (const Expr& test : tests) {
      if (is_plain_test(test) && own.covers(test) && own.meets(test))
        carried.push_back(Substitution({key}, {other_keys[index]})(test));
    }
  }
  return carried;
}

/// Whether a row fails it where `columns` are null, as they are in a row that an outer join adds.
bool rejects_nulls(const Expr& condition, const ColumnSet& columns) {
  constexpr std::array<std::string_view, 9> kStrict = {"=", "<>", "<", ">", "<=", ">=", "IN", "LIKE", "IS NOT NULL"};
  return condition->kind == Expression::Kind::kCall && std::ranges::count(kStrict, condition->name) != 0 &&
         std::ranges::any_of(condition->arguments, [&](const Expr& operand) { return columns.contains(operand); });
}

Plan push_into_join(const PlanNode& node, step::Join join, Exprs above) {
  const Exprs& left_columns = node.inputs[0]->columns;
  const Exprs& right_columns = node.inputs[1]->columns;
  if (join.kind == JoinKind::kLeft &&
      std::ranges::any_of(above, [right = ColumnSet(right_columns)](
                                     const Expr& condition) { return rejects_nulls(condition, right); }) &&
      !join.conditions.empty()) {
    join.kind = JoinKind::kInner;
  }
  join.conditions = simplified(join.conditions);
  if (join.kind == JoinKind::kInner) join.conditions = std::move(join.conditions) + std::exchange(above, {});

  Exprs left;
  Exprs right;
  if (join.kind == JoinKind::kInner || join.kind == JoinKind::kSemi) left = take_covered(join.conditions, left_columns);
  if (join.kind != JoinKind::kFull) {
    left = std::move(left) + take_covered(above, left_columns);
    right = take_covered(join.conditions, right_columns);
    right = std::move(right) + implied_for(join.conditions, right_columns);
  }
  if (join.kind == JoinKind::kInner) left = std::move(left) + implied_for(join.conditions, left_columns);
  if (join.kind == JoinKind::kInner || join.kind == JoinKind::kSemi) {
    const JoinKeys keys(join.conditions, ColumnSet(left_columns), ColumnSet(right_columns));
    Exprs for_left = carried_over(right, keys.sides[1], keys.sides[0]);
    Exprs for_right = carried_over(left, keys.sides[0], keys.sides[1]);
    std::erase_if(for_left, [&](const Expr& test) { return contains(left, test); });
    std::erase_if(for_right, [&](const Expr& test) { return contains(right, test); });
    left = std::move(left) + for_left;
    right = std::move(right) + for_right;
  }
  return make_filter(make_plan(std::move(join), {push_into(node.inputs[0], left), push_into(node.inputs[1], right)}),
                     above);
}

/// Below the step, `columns` are `values`. Conditions that read any other column stay above it.
Plan push_through(const Plan& plan, Exprs conditions, const Exprs& columns, const Exprs& values) {
  const ColumnSet known(columns);
  std::size_t largest = 1;
  for (const Expr& value : values) largest = std::max(largest, value->nodes);
  // A group has both 0.0 and -0.0, which only a plain test is sure not to tell apart.
  ColumnSet merged;
  for (const Expr& key : columns) {
    if ((plan->as<step::Aggregate>() != nullptr || plan->as<step::Window>() != nullptr) && !survives_key(key->type))
      merged.add(key);
  }
  // One that stays may guard those after it from rows on which they fail.
  bool is_guarded = false;
  const Exprs moved = take_if(conditions, [&](const Expr& condition) {
    const bool moves = known.covers(condition) && (largest == 1 || condition->nodes * largest <= kMostPushedNodes) &&
                       (is_plain_test(condition) || (!is_guarded && !merged.meets(condition)));
    is_guarded = is_guarded || !moves;
    return moves;
  });
  const Exprs below = Substitution(columns, values)(moved);
  return make_filter(with_inputs(plan, [&](const Plan& input) { return push_into(input, below); }), conditions);
}

Plan push_into(const Plan& plan, Exprs conditions) {
  conditions = simplified(conditions);
  const auto stop = [&] {
    return make_filter(with_inputs(plan, [](const Plan& input) { return push_into(input, {}); }), conditions);
  };
  const auto pass = [&] { return push_through(plan, conditions, plan->input()->columns, plan->input()->columns); };
  return std::visit(
      Overloaded{
          [&](const step::Scan& given) {
            step::Scan scan = given;
            scan.filters = std::move(scan.filters) + conditions;
            return make_plan(std::move(scan));
          },
          [&](const step::Filter& filter) { return push_into(plan->input(), filter.conditions + conditions); },
          [&](const step::Project& project) { return push_through(plan, conditions, project.columns, project.values); },
          [&](const step::Unnest&) { return pass(); },
          [&](const step::Sort& sort) { return sort.ties == step::Sort::Ties::kStable ? pass() : stop(); },
          [&](const step::Aggregate& aggregate) {
            return aggregate.keys.empty() ? stop()
                                          : push_through(plan, conditions, aggregate.key_columns, aggregate.keys);
          },
          [&](const step::Window& window) {
            Exprs keys = window.partition;
            std::erase_if(keys, std::not_fn(&Expression::is_column));
            return push_through(plan, conditions, keys, keys);
          },
          [&](const step::Join& join) { return push_into_join(*plan, join, conditions); },
          [&](const step::Union& all) {
            return with_inputs(plan, [&](const Plan& input) {
              return push_into(input, Substitution(all.columns, input->columns)(conditions));
            });
          },
          [&](const auto&) { return stop(); }},
      plan->step);
}

}  // namespace

bool is_plain_test(const Expr& value) {
  constexpr std::array<std::string_view, 9> kTests = {"=", "<>", "<", ">", "<=", ">=", "IN", "IS NULL", "NOT"};
  return (value->kind != Expression::Kind::kCall || std::ranges::count(kTests, value->name) != 0) &&
         std::ranges::all_of(value->arguments, is_plain_test);
}

Plan push_filters(const Plan& plan) { return push_into(plan, {}); }

}  // namespace faro::detail
