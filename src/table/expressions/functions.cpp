#include "table/expressions/functions.hpp"

#include <fmt/ranges.h>

#include <map>

#include "base/wording.hpp"
#include "columns/print_value.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

using FunctionsByName = std::map<std::string_view, ScalarFunction>;

const FunctionsByName& functions_by_name() {
  static const FunctionsByName functions = [] {
    FunctionsByName all;
    for (const auto family : {arithmetic_functions, comparison_functions, math_functions, nested_functions,
                              pattern_functions, text_functions, time_functions}) {
      for (const ScalarFunction& function : family()) {
        // An operator is in capitals, and may have spaces in its one name.
        const bool has_aliases = function.names.front() >= 'a';
        for (std::string_view rest = function.names; !rest.empty();) {
          const std::string_view name = has_aliases ? rest.substr(0, rest.find(' ')) : rest;
          all.emplace(name, function);
          rest.remove_prefix(std::min(rest.size(), name.size() + 1));
        }
      }
    }
    return all;
  }();
  return functions;
}

Expr connect(Expression::Kind kind, const char* name, const Exprs& conditions) {
  const Expr neutral = boolean_constant(kind == Expression::Kind::kAnd);
  Exprs parts;
  for (const Expr& given : conditions) {
    const Expr condition = as_condition(given, name);
    if (condition->kind == kind) {
      parts.insert(parts.end(), condition->arguments.begin(), condition->arguments.end());
    } else if (!is_same(condition, neutral)) {
      parts.push_back(condition);
    }
  }
  if (parts.size() <= 1) return parts.empty() ? neutral : parts.front();
  return make_expression({.kind = kind, .type = kBooleanType, .name = name, .arguments = std::move(parts)});
}

}  // namespace

Expr call(std::string_view name, Exprs arguments) {
  const auto found = functions_by_name().find(name);
  if (found == functions_by_name().end()) fail(kBadUsage, "there is no operator or function {}", name);
  const auto& [names, least, most, bind] = found->second;
  if (arguments.size() < least || arguments.size() > most) {
    fail(kBadUsage, "{} takes {}{}, and is given {}", name,
         least == most                        ? ""
         : most == ScalarFunction::kAnyNumber ? "at least "
                                              : fmt::format("{} to ", least),
         counted(most == ScalarFunction::kAnyNumber ? least : most, "argument"), arguments.size());
  }
  Invocation invocation{std::string(name), std::move(arguments)};
  return bind(invocation);
}

bool is_scalar_function(std::string_view name) { return functions_by_name().contains(name); }

std::vector<std::string> scalar_function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : functions_by_name()) {
    if (name.front() >= 'a' && name.front() <= 'z') names.emplace_back(name);
  }
  return names;
}

Expr as_condition(const Expr& value, std::string_view clause) {
  if (!converts_to(value, kBooleanType))
    fail(kBadUsage, "{} needs a condition, but {} is {}", clause, describe(value), value->type.name());
  return cast(value, kBooleanType);
}

Expr all_of(const Exprs& conditions) { return connect(Expression::Kind::kAnd, "AND", conditions); }
Expr any_of(const Exprs& conditions) { return connect(Expression::Kind::kOr, "OR", conditions); }

Exprs conjuncts_of(const Expr& condition) {
  if (condition->kind != Expression::Kind::kAnd) return is_true(condition) ? Exprs{} : Exprs{condition};
  Exprs all;
  for (const Expr& part : condition->arguments) all = std::move(all) + conjuncts_of(part);
  return all;
}

Expr case_of(Exprs parts) {
  const auto is_value = [&](std::size_t part) { return part % 2 == 1 || part + 1 == parts.size(); };
  Exprs values;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (is_value(part)) values.push_back(parts[part]);
  }
  const DataType type = unify(values, "CASE");
  for (std::size_t part = 0; part < parts.size(); ++part)
    parts[part] = is_value(part) ? values[part / 2] : as_condition(parts[part], "WHEN");
  return make_expression({.kind = Expression::Kind::kCase, .type = type, .arguments = std::move(parts)});
}

Expr coalesce(Exprs values) {
  const DataType type = unify(values, "COALESCE");
  return make_expression(
      {.kind = Expression::Kind::kCoalesce, .type = type, .name = "coalesce", .arguments = std::move(values)});
}

Column strict_result(const Call& call) {
  Column result = Column::make(call.type, call.rows, call.arena);
  for (const Column& argument : call.arguments) {
    if (argument.validity == nullptr) continue;
    if (result.validity == nullptr) result.add_validity(call.arena);
    for (std::size_t byte = 0; byte < result.validity_bytes(); ++byte) result.validity[byte] &= argument.validity[byte];
  }
  return result;
}

void refuse_row(const Call& call, std::size_t row, std::string_view function, std::string_view fault) {
  std::vector<std::string> values;
  for (const Column& argument : call.arguments) values.push_back(describe_value(argument, row));
  if (values.size() == 2 && function.front() < 'A')
    fail(kBadData, "{} {} {} {}", values[0], function, values[1], fault);
  fail(kBadData, "{}({}) {}", function, fmt::join(values, ", "), fault);
}

void Invocation::expect(std::size_t argument, const DataType& type) {
  Expr& value = arguments[argument];
  if (!converts_to(value, type)) {
    fail(kBadUsage, "{0} needs {1}, but {2} is {3}: write CAST({2} AS {1})", name, type.name(), describe(value),
         value->type.name());
  }
  value = cast(value, type);
}

std::string Invocation::take_constant_text(std::string_view what) {
  const std::optional<std::string> text = text_of(arguments.back());
  if (!text) fail(kBadUsage, "the {} of {} must be a constant in quotes", what, name);
  detail = describe(arguments.back()) + (detail.empty() ? "" : ", " + detail);
  arguments.pop_back();
  return *text;
}

void Invocation::refuse_types() const {
  std::vector<std::string> types;
  for (const Expr& argument : arguments) types.push_back(argument->type.name());
  fail(kBadUsage, "{} cannot take {}, as in {}: add a CAST", name, fmt::join(types, " and "),
       describe(arguments, " and "));
}

Expr Invocation::finish(DataType type, Kernel kernel) {
  return make_expression({.kind = Expression::Kind::kCall,
                          .type = std::move(type),
                          .name = name,
                          .detail = detail,
                          .arguments = arguments,
                          .kernel = std::move(kernel)});
}

Column text_lists(const Call& call, const std::function<void(std::size_t, const AddText&)>& split) {
  const Column lists = strict_result(call);
  std::uint32_t count = 0;
  const AddText count_one = [&](std::string_view) { ++count; };
  for (std::size_t row = 0; row < call.rows; ++row) {
    const std::uint32_t first = count;
    if (lists.is_valid(row)) split(row, count_one);
    lists.as<ListSlot>()[row] = lists.is_valid(row) ? ListSlot{first, count - first} : ListSlot{};
  }
  *lists.children = Column::make(call.type.element(), count, call.arena);
  std::string_view* next = lists.children->as<std::string_view>();
  const AddText keep_one = [&](std::string_view text) { *next++ = text; };
  for (std::size_t row = 0; row < call.rows; ++row) {
    if (lists.is_valid(row)) split(row, keep_one);
  }
  return lists;
}

}  // namespace faro::detail
