#include "table/aggregates/aggregate_function.hpp"

#include <fmt/ranges.h>

#include "table/aggregates/collectors.hpp"
#include "table/aggregates/folds.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

using Ties = AggregateCall::Ties;

/// An aggregate that is being bound.
struct Binding {
  const AggregateRequest& request;
  Invocation given;
  /// Whether the collector uses the number of its values.
  bool needs_count = false;

  [[nodiscard]] Expr result(DataType type) const { return new_column(request.describe(), std::move(type)); }
  [[nodiscard]] const Expr& value() const { return given.arguments.front(); }

  [[nodiscard]] Expr filter_with(const Exprs& conditions) const {
    return all_of(request.filter ? Exprs{request.filter} + conditions : conditions);
  }

  [[nodiscard]] AggregateCall fold(DataType type, FoldPtr fold) const {
    const Expr argument = request.filter ? case_of({request.filter, value(), null_constant()}) : value();
    return {result(std::move(type)), argument, std::move(fold)};
  }

  [[nodiscard]] AggregateCall collect(DataType type, MakeCollector make, const Exprs& needed) const {
    Exprs conditions;
    for (const Expr& part : needed) conditions.push_back(is_not_null(part));
    return {result(std::move(type)), value(), nullptr, std::move(make), filter_with(conditions)};
  }

  /// The value of the row that comes first in `order`.
  [[nodiscard]] AggregateCall first(SortKeys order, Ties ties, const Exprs& needed) const {
    AggregateCall call = collect(value()->type, first_collector(value()->type), needed);
    call.order = std::move(order);
    call.ties = ties;
    call.reads_only_first = true;
    return call;
  }

  /// All the values, in the order that the query asks for.
  [[nodiscard]] AggregateCall in_order(DataType type, MakeCollector make, const Exprs& needed) const {
    AggregateCall call = collect(std::move(type), std::move(make), needed);
    call.order = request.order;
    call.ties = request.is_distinct ? Ties::kByValue : Ties::kEarlierFirst;
    for (const SortKey& key : request.order) {
      if (request.is_distinct && !is_same(key.value, request.arguments.front()))
        fail(kBadUsage, "with DISTINCT, {} can be ordered only by its argument", request.name);
    }
    return call;
  }

  /// Makes the argument a number, and says whether it is an exact one.
  bool expect_number() {
    Expr& argument = given.arguments.front();
    argument = as_number(argument);
    if (argument->type.id <= TypeId::kBoolean) argument = cast(argument, kBigintType);
    if (!argument->type.is_exact()) given.expect(0, kDoubleType);
    return argument->type.is_exact();
  }

  /// Takes the last argument.
  double take_fraction() {
    const Expr fraction = cast(given.arguments.back(), kDoubleType);
    Arena arena;
    const double number =
        fraction->is_constant() && !fraction->is_null() ? *column_of(*fraction, arena).as<double>() : -1;
    if (!(number >= 0 && number <= 1)) fail(kBadUsage, "the fraction of {} must be a number from 0 to 1", request.name);
    given.arguments.pop_back();
    return number;
  }
};

AggregateCall bind_count(Binding& call) {
  const Expr counted = call.filter_with(call.given.arguments.empty() ? Exprs{} : Exprs{is_not_null(call.value())});
  const bool counts_all = is_true(counted) && !call.request.is_distinct;
  return {call.result(kBigintType), counts_all ? nullptr : counted, counts_all ? row_count_fold() : true_count_fold()};
}

AggregateCall bind_count_if(Binding& call) {
  call.given.expect(0, kBooleanType);
  return call.fold(kBigintType, true_count_fold());
}

template <bool Averages>
AggregateCall bind_total(Binding& call) {
  const bool is_exact = call.expect_number();
  const DataType& type = call.value()->type;
  return call.fold(is_exact && !Averages ? DataType::decimal(DataType::kMostDigits, type.scale) : kDoubleType,
                   sum_fold(type, Averages));
}

template <bool Greatest>
AggregateCall bind_min_max(Binding& call) {
  const DataType& type = call.value()->type;
  if (type.has_fixed_size()) return call.fold(type, extreme_fold(type, Greatest));
  return call.first(Greatest ? SortKeys{{call.value(), true}} : SortKeys{}, Ties::kByValue, {call.value()});
}

template <bool Any>
AggregateCall bind_truth(Binding& call) {
  call.given.expect(0, kBooleanType);
  return bind_min_max<Any>(call);
}

template <bool Greatest>
AggregateCall bind_arg_extreme(Binding& call) {
  return call.first({{call.given.arguments[1], Greatest}}, Ties::kEarlierFirst, call.given.arguments);
}

AggregateCall bind_last(Binding& call) {
  SortKeys reversed = call.request.order;
  for (SortKey& key : reversed) key = {key.value, !key.is_descending, !key.nulls_first};
  return call.first(std::move(reversed), Ties::kLaterFirst, {});
}

template <bool IsSample, bool TakesRoot>
AggregateCall bind_spread(Binding& call) {
  call.given.expect(0, kDoubleType);
  return call.fold(kDoubleType, variance_fold(IsSample, TakesRoot));
}

AggregateCall bind_percentile(Binding& call, double fraction, bool interpolates) {
  Expr& value = call.given.arguments.front();
  if (interpolates && value->type.id == TypeId::kDate) call.given.expect(0, kTimestampType);
  // A sum of integers is such a decimal, and its median may have a half.
  const bool is_whole_sum = value->type == DataType::decimal(DataType::kMostDigits, 0);
  const bool keeps_type = (value->type.id == TypeId::kDecimal && !is_whole_sum) || value->type.id == TypeId::kTimestamp;
  if (interpolates && !keeps_type) call.given.expect(0, kDoubleType);
  const bool is_descending = !call.request.order.empty() && call.request.order.front().is_descending;
  AggregateCall bound = call.collect(value->type, percentile_collector(value->type, fraction, interpolates), {value});
  call.needs_count = true;
  if (is_descending) bound.order = {{value, true}};
  return bound;
}

AggregateCall bind_median(Binding& call) {
  const DataType& type = call.value()->type;
  return bind_percentile(call, 0.5, type.is_number() || type.id == TypeId::kDate || type.id == TypeId::kTimestamp);
}

/// `percentile_cont(0.9) WITHIN GROUP (ORDER BY x)`, or with `x` as a first argument.
template <bool Interpolates>
AggregateCall bind_quantile(Binding& call) {
  const double fraction = call.take_fraction();
  if (call.given.arguments.empty()) call.given.arguments = values_of(call.request.order);
  if (call.given.arguments.size() != 1)
    fail(kBadUsage, "{0} needs one value, as in {0}(0.9) WITHIN GROUP (ORDER BY price)", call.request.name);
  return bind_percentile(call, fraction, Interpolates);
}

AggregateCall bind_string_agg(Binding& call) {
  const std::string separator = call.given.arguments.size() == 2 ? call.given.take_constant_text("separator") : ",";
  call.given.arguments.front() = cast(call.value(), kTextType);
  return call.in_order(kTextType, text_collector(separator), {call.value()});
}

struct AggregateFunction {
  std::vector<std::string> names;
  std::size_t least_arguments;
  std::size_t most_arguments;
  AggregateCall (*bind)(Binding&);
};

const std::vector<AggregateFunction>& aggregate_functions() {
  static const std::vector<AggregateFunction> functions = {
      {{"count"}, 0, 1, bind_count},
      {{"count_if"}, 1, 1, bind_count_if},
      {{"sum"}, 1, 1, bind_total<false>},
      {{"avg", "mean"}, 1, 1, bind_total<true>},
      {{"min"}, 1, 1, bind_min_max<false>},
      {{"max"}, 1, 1, bind_min_max<true>},
      {{"bool_and"}, 1, 1, bind_truth<false>},
      {{"bool_or"}, 1, 1, bind_truth<true>},
      {{"arg_min", "min_by"}, 2, 2, bind_arg_extreme<false>},
      {{"arg_max", "max_by"}, 2, 2, bind_arg_extreme<true>},
      {{"first"}, 1, 1, [](Binding& call) { return call.first(call.request.order, Ties::kEarlierFirst, {}); }},
      {{"last"}, 1, 1, bind_last},
      {{"any_value"},
       1,
       1,
       [](Binding& call) { return call.first(call.request.order, Ties::kEarlierFirst, {call.value()}); }},
      {{"variance", "var_samp"}, 1, 1, bind_spread<true, false>},
      {{"var_pop"}, 1, 1, bind_spread<false, false>},
      {{"stddev", "stddev_samp"}, 1, 1, bind_spread<true, true>},
      {{"stddev_pop"}, 1, 1, bind_spread<false, true>},
      {{"median"}, 1, 1, bind_median},
      {{"percentile_cont", "quantile_cont"}, 1, 2, bind_quantile<true>},
      {{"percentile_disc", "quantile_disc"}, 1, 2, bind_quantile<false>},
      {{"string_agg", "group_concat"}, 1, 2, bind_string_agg},
      {{"list", "array_agg"}, 1, 1, [](Binding& call) {
         return call.in_order(DataType::list_of(call.value()->type), list_collector(), {});
       }}};
  return functions;
}

const AggregateFunction* find_aggregate(std::string_view name) {
  for (const AggregateFunction& function : aggregate_functions()) {
    if (std::ranges::find(function.names, name) != function.names.end()) return &function;
  }
  return nullptr;
}

/// The shuffle brings equal values together, so each is given once to what `call` has.
AggregateCall of_distinct_values(AggregateCall call, const Binding& binding) {
  if (call.reads_only_first) return call;
  if (call.make_collector) {
    // A percentile's place follows from the number of different values, which the operator then counts.
    if (binding.needs_count) call.of_distinct = std::make_shared<const AggregateCall>(call);
    call.make_collector = once_each(std::move(call.make_collector));
    return call;
  }
  const Expr value = new_column_for(binding.value());
  const bool counts = binding.request.name == "count";
  AggregateCall distinct = binding.collect(call.result->type, fold_collector(call.fold, counts), {binding.value()});
  distinct.of_distinct = std::make_shared<const AggregateCall>(bind_aggregate({binding.request.name, {value}}));
  return distinct;
}

}  // namespace

SortKeys ascending(const Exprs& values) {
  SortKeys keys;
  for (const Expr& value : values) keys.push_back({value});
  return keys;
}

Exprs values_of(const SortKeys& keys) {
  Exprs values;
  for (const SortKey& key : keys) values.push_back(key.value);
  return values;
}

std::string describe(const SortKeys& keys) {
  std::vector<std::string> parts;
  for (const SortKey& key : keys)
    parts.push_back(describe(key.value) + (key.is_descending ? " DESC" : "") + (key.nulls_first ? " NULLS FIRST" : ""));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Exprs AggregateCall::inputs() const {
  Exprs all = Exprs{argument, filter} + values_of(order);
  std::erase(all, nullptr);
  return all;
}

std::string AggregateRequest::describe() const {
  return fmt::format("{}({}{}{}){}", name, is_distinct ? "DISTINCT " : "",
                     arguments.empty() ? "*" : detail::describe(arguments),
                     order.empty() ? "" : " ORDER BY " + detail::describe(order),
                     filter ? " FILTER (WHERE " + detail::describe(filter) + ')' : "");
}

std::vector<std::string> aggregate_function_names() {
  std::vector<std::string> names;
  for (const AggregateFunction& function : aggregate_functions())
    names.insert(names.end(), function.names.begin(), function.names.end());
  return names;
}

bool is_aggregate_function(std::string_view name) { return find_aggregate(name) != nullptr; }

AggregateCall bind_aggregate(const AggregateRequest& request) {
  const AggregateFunction& function = *find_aggregate(request.name);
  const std::size_t count = request.arguments.size();
  if (count < function.least_arguments || count > function.most_arguments || (count == 0 && request.is_distinct))
    fail(kBadUsage, "{} takes {}, and is given {}", request.name, counted(function.most_arguments, "argument"), count);
  Binding binding{request, {request.name, request.arguments}};
  AggregateCall call = function.bind(binding);
  return request.is_distinct ? of_distinct_values(std::move(call), binding) : call;
}

}  // namespace faro::detail
