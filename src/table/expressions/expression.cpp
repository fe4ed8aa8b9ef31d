#include "table/expressions/expression.hpp"

#include <fmt/ranges.h>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "columns/parse_value.hpp"
#include "columns/print_value.hpp"
#include "table/expressions/evaluator.hpp"

namespace faro::detail {
namespace {

using Kind = Expression::Kind;

template <class Slot>
Expr constant_of(const DataType& type, Slot value) {
  return constant_at({.type = &type, .size = 1, .slots = &value}, 0);
}

std::string describe_constant(const Expression& constant) {
  Arena arena;
  const Column column = column_of(constant, arena);
  if (!column.is_valid(0)) return "NULL";
  const std::string_view text = print_column(column, arena).as<std::string_view>()[0];
  if (constant.type.id < TypeId::kText) return std::string(text);
  return fmt::format("{}'{}'", constant.type.id == TypeId::kText ? "" : constant.type.name() + ' ', text);
}

bool is_operator(const Expression& node) {
  return node.kind == Kind::kAnd || node.kind == Kind::kOr ||
         (node.kind == Kind::kCall && (node.name.front() < 'a' || node.name.front() > 'z'));
}

std::string describe_operand(const Expr& value) {
  return is_operator(*value) ? '(' + describe(value) + ')' : describe(value);
}

std::string describe_case(const Exprs& parts) {
  std::string text = "CASE";
  for (std::size_t part = 0; part + 1 < parts.size(); part += 2)
    text += fmt::format(" WHEN {} THEN {}", describe(parts[part]), describe(parts[part + 1]));
  return fmt::format("{} ELSE {} END", text, describe(parts.back()));
}

}  // namespace

Expr new_column(std::string name, DataType type) {
  return std::make_shared<const Expression>(Expression{.type = std::move(type), .name = std::move(name)});
}

Expr new_column_for(const Expr& value) {
  // A name is only for people, and a column's may come to hold those of the columns that it is made from.
  constexpr std::size_t kMostNameBytes = 200;
  return std::make_shared<const Expression>(
      Expression{.type = value->type, .name = describe(value).substr(0, kMostNameBytes), .is_raw = value->is_raw});
}

Expr constant_at(const Column& column, std::size_t row) {
  Arena arena;
  return std::make_shared<const Expression>(Expression{
      .kind = Kind::kConstant, .type = *column.type, .detail = std::string(cell_at(column, row, kPackedCell, arena))});
}

Expr null_constant(const DataType& type) {
  Arena arena;
  return constant_at(Column::nulls(type, 1, arena), 0);
}

Expr boolean_constant(bool value) { return constant_of(kBooleanType, static_cast<std::uint8_t>(value)); }

Expr integer_constant(Int128 value, const DataType& type) {
  return type.physical() == Physical::kInt128 ? constant_of(type, value)
                                              : constant_of(type, static_cast<std::int64_t>(value));
}

Expr text_constant(std::string_view text) { return constant_of(kTextType, text); }

Expr untyped_constant(std::string_view text) {
  Expression constant = *text_constant(text);
  constant.is_untyped = true;
  return std::make_shared<const Expression>(std::move(constant));
}

Expr number_constant(std::string_view text) {
  if (const std::optional<std::int64_t> whole = parse_integer(text))
    return integer_constant(*whole, {*whole == static_cast<std::int32_t>(*whole) ? TypeId::kInt32 : TypeId::kInt64});
  std::string_view rest = text;
  const std::optional<NumberText> plain = NumberText::take_plain(rest);
  if (plain && rest.empty() && plain->whole.size() + plain->fraction.size() <= DataType::kMostDigits) {
    const auto scale = static_cast<int>(plain->fraction.size());
    return integer_constant(plain->scaled(scale).value(),
                            DataType::decimal(static_cast<int>(plain->whole.size()) + scale, scale));
  }
  const std::optional<double> number = parse_double(text);
  return number ? constant_of(kDoubleType, *number) : nullptr;
}

std::optional<std::string> text_of(const Expr& value) {
  if (!value->is_constant() || value->is_null() || value->type.id != TypeId::kText) return std::nullopt;
  Arena arena;
  return std::string(column_of(*value, arena).as<std::string_view>()[0]);
}

std::optional<std::int64_t> integer_of(const Expr& value) {
  if (value->is_untyped) return parse_integer(text_of(value).value());
  if (!value->is_constant() || value->is_null() || !value->type.is_exact() || value->type.scale != 0)
    return std::nullopt;
  Arena arena;
  const Int128 number = integer_at(column_of(*value, arena), value->type.physical(), 0);
  return number == static_cast<std::int64_t>(number) ? std::optional(static_cast<std::int64_t>(number)) : std::nullopt;
}

bool is_true(const Expr& value) { return value->is_constant() && is_same(value, boolean_constant(true)); }

Expr make_expression(Expression node) {
  node.nodes = node.depth = 1;
  // What is computed from a UUID, say, need not be one.
  if (!node.is_call(".")) node.type.annotation = Annotation::kNone;
  for (const Expr& argument : node.arguments) {
    node.nodes += argument->nodes;
    node.depth = std::max(node.depth, argument->depth + 1);
  }
  if (node.nodes > Expression::kMostNodes) fail(kBadUsage, "an expression has over {} parts", Expression::kMostNodes);
  if (node.depth > Expression::kDeepest) fail(kBadUsage, "an expression is nested over {} deep", Expression::kDeepest);
  auto made = std::make_shared<const Expression>(std::move(node));
  if (!std::ranges::all_of(made->arguments, &Expression::is_constant)) return made;
  try {
    return Evaluator::fold(made);
  } catch (const Error&) {
    return made;
  }
}

bool is_same(const Expr& left, const Expr& right) {
  return left == right || (left->kind == right->kind && !left->is_column() && left->nodes == right->nodes &&
                           left->name == right->name && left->detail == right->detail && left->type == right->type &&
                           std::ranges::equal(left->arguments, right->arguments, is_same));
}

std::size_t index_of(const Exprs& values, const Expr& wanted) {
  const auto found = std::ranges::find_if(values, [&](const Expr& value) { return is_same(value, wanted); });
  return static_cast<std::size_t>(found - values.begin());
}

void ColumnSet::add(const Expr& value) {
  if (value->is_column() && indices_.try_emplace(value.get(), list_.size()).second) list_.push_back(value);
  add(value->arguments);
}

void ColumnSet::add(const Exprs& values) {
  for (const Expr& value : values) add(value);
}

std::size_t ColumnSet::index_of(const Expression& column) const {
  const auto found = indices_.find(&column);
  ensure(found != indices_.end(), "an operator's input has the columns that it reads");
  return found->second;
}

bool ColumnSet::covers(const Expr& value) const {
  if (value->is_column()) return contains(value);
  return std::ranges::all_of(value->arguments, [this](const Expr& argument) { return covers(argument); });
}

bool ColumnSet::meets(const Expr& value) const {
  if (value->is_column()) return contains(value);
  return std::ranges::any_of(value->arguments, [this](const Expr& argument) { return meets(argument); });
}

Exprs ColumnSet::among(Exprs columns) const {
  std::erase_if(columns, [this](const Expr& column) { return !contains(column); });
  return columns;
}

Expr rewrite(const Expr& value, const std::function<Expr(const Expr&)>& replacement) {
  if (Expr replaced = replacement(value)) return replaced;
  Exprs arguments;
  for (const Expr& argument : value->arguments) arguments.push_back(rewrite(argument, replacement));
  if (arguments == value->arguments) return value;
  Expression node = *value;
  node.arguments = std::move(arguments);
  return make_expression(std::move(node));
}

Substitution::Substitution(const Exprs& columns, const Exprs& values) {
  for (std::size_t index = 0; index < columns.size(); ++index) values_.emplace(columns[index].get(), values[index]);
}

Expr Substitution::operator()(const Expr& value) const {
  return rewrite(value, [this](const Expr& node) {
    const auto found = values_.find(node.get());
    return found != values_.end() ? found->second : nullptr;
  });
}

Exprs Substitution::operator()(Exprs values) const {
  for (Expr& value : values) value = (*this)(value);
  return values;
}

std::string describe(const Expr& value) {
  if (value->is_column()) return value->name;
  if (value->is_constant()) return describe_constant(*value);
  if (value->kind == Kind::kCase) return describe_case(value->arguments);
  if (value->is_call("cast")) return describe_operand(value->arguments.front()) + "::" + value->type.name();
  std::vector<std::string> parts;
  for (const Expr& argument : value->arguments)
    parts.push_back(is_operator(*value) ? describe_operand(argument) : describe(argument));
  if (!value->detail.empty()) parts.push_back(value->detail);
  if (!is_operator(*value)) return fmt::format("{}({})", value->name, fmt::join(parts, ", "));
  if (parts.size() > 1) return fmt::format("{}", fmt::join(parts, ' ' + value->name + ' '));
  return value->name.starts_with("IS") ? parts.front() + ' ' + value->name : value->name + ' ' + parts.front();
}

std::string describe(const Exprs& values, std::string_view separator) {
  std::vector<std::string> parts;
  for (const Expr& value : values) parts.push_back(describe(value));
  return fmt::format("{}", fmt::join(parts, separator));
}

}  // namespace faro::detail
