#include "jobs/typed_plans.hpp"

#include <set>

#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

SortKey sort_key_for(const NamedColumn& column, const KeyFlags& flags) {
  const DataType& type = column.column->type;
  const bool is_text = type.id == TypeId::kText;
  if (flags.dictionary || flags.printable_only || flags.month || flags.version ||
      (is_text && (flags.human_numeric || flags.skips_blanks_at_start)) ||
      (flags.reads_number() && !is_text && !type.is_number())) {
    fail(kBadUsage, "{} is compared as its type is, {}: it takes the flag r, and as text also f, g and n", column.name,
         type.name());
  }
  Expr value = column.column;
  if (is_text && flags.folds_case) value = call("upper", {value});
  if (is_text && flags.reads_number()) value = cast(value, kDoubleType);
  return {value, flags.reverse, !flags.reverse};
}

AggregateCall call_for(const TypedAggregate& aggregate) {
  using Operation = GroupColumn::Operation;
  const Operation operation = aggregate.column.operation;
  const Expr& value = aggregate.value.column;
  if (!value) return bind_aggregate({"count"});
  if (operation == Operation::kPercentile) {
    const Expr fraction =
        call("/", {integer_constant(aggregate.column.percentile_parts), integer_constant(GroupColumn::kPartsInWhole)});
    return bind_aggregate({"quantile_cont", {value->type.is_number() ? cast(value, kDoubleType) : value, fraction}});
  }
  // These are in the order of the operations.
  constexpr std::array kFunctions = {"count", "sum", "min", "max", "avg", "", "first", "last", "count", "list"};
  const bool skips_nulls = operation > Operation::kPercentile && operation != Operation::kDistinct;
  return bind_aggregate({kFunctions.at(static_cast<std::size_t>(operation)),
                         {value},
                         operation == Operation::kDistinct,
                         skips_nulls ? is_not_null(value) : nullptr});
}

/// Each key has one type in all the inputs. Where they differ in kind, that is text.
std::vector<KeyedRows> with_common_keys(const std::vector<TypedJoinInput>& inputs) {
  std::vector<DataType> types(inputs.front().keys.size());
  for (const TypedJoinInput& side : inputs) {
    if (side.keys.size() != types.size())
      fail(kBadUsage, "A's key has {} fields, but B's has {}", types.size(), side.keys.size());
    for (std::size_t key = 0; key < types.size(); ++key)
      types[key] = common_type(types[key], side.keys[key].column->type).value_or(kTextType);
  }
  std::vector<KeyedRows> sides;
  for (const TypedJoinInput& side : inputs) {
    Exprs values;
    Exprs keys;
    for (const NamedColumn& key : side.keys) {
      const DataType& own = key.column->type;
      if (types[keys.size()].id == TypeId::kText && own.is_number() && (own.is_floating() || own.scale != 0)) {
        fail(kBadData, "the key {} is {} in one input and text in another, where 1.0 is not 1: cast one in faro sql",
             key.name, own.name());
      }
      keys.push_back(new_column_for(values.emplace_back(cast(key.column, types[keys.size()]))));
    }
    const Plan& rows = side.input.plan();
    sides.push_back({make_project(rows, rows->columns + keys, rows->columns + values), keys, side.keeps_unmatched});
  }
  return sides;
}

/// Only keys and positions are shuffled.
Relation own_rows(const std::vector<TypedJoinInput>& inputs, const JoinRule& rule, const char* comparison) {
  if (inputs[0].keeps_unmatched && inputs[1].keeps_unmatched)
    fail(kBadUsage, "-v 1 and -v 2 together give two kinds of row, which have no columns in common");
  const std::vector<KeyedRows> sides = with_common_keys(inputs);
  const std::size_t own = inputs[1].keeps_unmatched ? 1 : 0;
  const TableInput& input = inputs[own].input;
  const auto kind = rule.kind == JoinRule::Kind::kMatched ? step::Join::Kind::kSemi : step::Join::Kind::kAnti;
  const Plan chosen = make_project(
      make_join(kind, sides[own].plan, sides[1 - own].plan, equalities(sides[own], sides[1 - own], comparison)),
      {input.position()});
  const Plan rows = input.pick(chosen, chosen->columns.front());
  return input.table().on(rule.is_sorted ? sorted_by_columns(rows, values_of(inputs[own].keys)) : rows);
}

}  // namespace

step::Sort sort_step_for(const TableInput& input, const TableOrder& order) {
  step::Sort sort{.ties = order.is_unique ? step::Sort::Ties::kFirstOnly : step::Sort::Ties::kStable};
  for (const auto& [field, flags] : order.keys) {
    for (const NamedColumn& column : field.empty() ? input.shown_columns() : input.columns(field))
      sort.keys.push_back(sort_key_for(column, flags));
  }
  return sort;
}

Relation group_columns(const Relation& input, const std::vector<NamedColumn>& keys,
                       const std::vector<TypedAggregate>& aggregates, bool is_sorted) {
  std::vector<std::string> names = Relation{nullptr, keys}.names();
  std::vector<AggregateCall> calls;
  for (const TypedAggregate& aggregate : aggregates) {
    const std::string& name = aggregate.column.name;
    names.push_back(aggregate.value.column ? fmt::format("{}({})", name, aggregate.value.name) : name);
    calls.push_back(call_for(aggregate));
  }
  Relation result{make_aggregate(input.plan, values_of(keys), std::move(calls)), {}, input.format};
  for (const Expr& column : result.plan->columns) result.columns.push_back({names[result.columns.size()], column});
  if (is_sorted) result.plan = sorted_by_columns(result.plan, result.plan->as<step::Aggregate>()->key_columns);
  return result;
}

Exprs equalities(const KeyedRows& left, const KeyedRows& right, const char* comparison) {
  Exprs conditions;
  for (const Expr& key : left.keys) conditions.push_back(call(comparison, {key, right.keys[conditions.size()]}));
  return conditions;
}

KeyedRows join_all(const std::vector<KeyedRows>& sides, const char* comparison) {
  using enum step::Join::Kind;
  const bool keeps_left = sides.front().keeps_unmatched;
  KeyedRows all = sides.front();
  for (const KeyedRows& side : std::span(sides).subspan(1)) {
    const Exprs conditions = equalities(all, side, comparison);
    if (side.keeps_unmatched && !keeps_left) {
      all = {make_join(kLeft, side.plan, all.plan, conditions), side.keys};
      continue;
    }
    all.plan = make_join(side.keeps_unmatched ? kFull : keeps_left ? kLeft : kInner, all.plan, side.plan, conditions);
    if (!side.keeps_unmatched) continue;
    const Exprs merged = JoinKeys(*all.plan).merged();
    all.keys.clear();
    for (const Expr& key : merged) all.keys.push_back(new_column("key", key->type));
    all.plan = make_project(all.plan, all.plan->columns + all.keys, all.plan->columns + merged);
  }
  return all;
}

Relation join_columns(const std::vector<TypedJoinInput>& inputs, const JoinRule& rule) {
  if (!rule.fill.empty()) fail(kBadUsage, "-e fills no typed column: write coalesce() in --select");
  const char* const comparison = rule.missing_keys_are_unequal ? "=" : "IS NOT DISTINCT FROM";
  if (rule.kind != JoinRule::Kind::kPairs) return own_rows(inputs, rule, comparison);
  const KeyedRows joined = join_all(with_common_keys(inputs), comparison);
  Relation result{rule.is_sorted ? sorted_by_columns(joined.plan, joined.keys) : joined.plan,
                  {},
                  inputs.front().input.table().format};
  std::set<std::string> taken;
  const auto add = [&](const std::string& name, const Expr& column) {
    std::string unique = name;
    for (int number = 2; !taken.insert(unique).second; ++number) unique = fmt::format("{}_{}", name, number);
    result.columns.push_back({unique, column});
  };
  for (const NamedColumn& key : inputs.front().keys) add(key.name, joined.keys[result.columns.size()]);
  for (const TypedJoinInput& side : inputs) {
    const Exprs keys = values_of(side.keys);
    for (const NamedColumn& named : side.input.shown_columns()) {
      if (!contains(keys, named.column)) add(named.name, named.column);
    }
    if (!side.is_empty) continue;
    const Exprs others = result.plan->columns;
    const Expr place = new_column(fmt::format("column{}", keys.size() + 1), kTextType);
    result.plan = make_project(result.plan, others + Exprs{place}, others + Exprs{null_constant(kTextType)});
    add(place->name, place);
  }
  return result;
}

Plan choose_copies(const Plan& rows, Exprs keys, const Expr& is_missing, const Expr& rank, const Expr& position,
                   DistinctRule::Keep keep) {
  using Keep = DistinctRule::Keep;
  if (is_missing) keys.insert(keys.begin(), case_of({is_missing, position, null_constant()}));
  // A record that has no value stays only if none of its copies has one.
  const AggregateRequest chosen =
      rank ? AggregateRequest{.name = "first", .arguments = {position}, .order = {{rank, keep == Keep::kMax}}}
           : AggregateRequest{keep == Keep::kLast ? "max" : "min", {position}};
  return make_aggregate(rows, std::move(keys), {bind_aggregate(chosen), bind_aggregate({"count"})});
}

}  // namespace faro::detail
