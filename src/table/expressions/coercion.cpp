// Which types meet without a CAST, and the names of types.
#include <fmt/ranges.h>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "base/wording.hpp"
#include "columns/parse_value.hpp"
#include "table/expressions/cast.hpp"

namespace faro::detail {
namespace {

DataType common_number(const DataType& left, const DataType& right) {
  if (left.is_floating() || right.is_floating()) return kDoubleType;
  if (left.is_integer() && right.is_integer()) {
    const auto holds = [](const DataType& wide, const DataType& narrow) {
      return wide.range().first <= narrow.range().first && wide.range().second >= narrow.range().second;
    };
    for (const DataType& type : {DataType{left.id}, DataType{right.id}, kBigintType}) {
      if (holds(type, left) && holds(type, right)) return type;
    }
  }
  const int scale = std::max(left.scale, right.scale);
  const int whole = std::max(left.digits() - left.scale, right.digits() - right.scale);
  return DataType::decimal(std::min(whole + scale, DataType::kMostDigits), scale);
}

std::optional<DataType> common_nested(const DataType& left, const DataType& right) {
  if (left.members().size() != right.members().size()) return std::nullopt;
  std::vector<Member> members;
  for (const Member* other = right.members().data(); const Member& member : left.members()) {
    const std::optional<DataType> type = common_type(member.type, other->type);
    if (!type || !equals_in_any_case(member.name, other++->name)) return std::nullopt;
    members.push_back({member.name, *type});
  }
  return left.with_members(std::move(members));
}

/// For two equal types that are not nested. What only one of them is annotated with does not hold for both.
std::optional<DataType> common_annotated(DataType left, const DataType& right) {
  if (left.annotation != right.annotation && left.is_duration() && right.is_duration()) return std::nullopt;
  if (left.annotation != right.annotation) left.annotation = Annotation::kNone;
  if (left.zone != right.zone) left.zone.clear();
  return left;
}

/// A quoted literal beside a number or a date keeps all that it says, though that may widen the other side.
Expr typed_like(const Expr& literal, const DataType& other) {
  if (other.is_number()) return as_number(literal);
  const std::optional<IsoTime> time = IsoTime::parse(text_of(literal).value());
  return other.id == TypeId::kDate && time && time->precision > IsoTime::kDay ? cast(literal, kTimestampType) : literal;
}

DataType decimal_type(const std::vector<int>& modifiers) {
  const int precision = modifiers.empty() ? DataType::kWordDigits : modifiers[0];
  const int scale = modifiers.empty() ? 3 : modifiers.size() > 1 ? modifiers[1] : 0;
  if (precision < 1 || precision > DataType::kMostDigits || scale < 0 || scale > precision)
    fail(kBadUsage, "a decimal has from 1 to {} digits, and no more than that after its point", DataType::kMostDigits);
  return DataType::decimal(precision, scale);
}

}  // namespace

std::optional<DataType> common_type(const DataType& left, const DataType& right) {
  if (right.id == TypeId::kNull) return left;
  if (left.id == TypeId::kNull) return right;
  if (!left.is_nested() && left == right) return common_annotated(left, right);
  if (left.is_number() && right.is_number()) return common_number(left, right);
  if (left.id == TypeId::kDate && right.id == TypeId::kTimestamp) return right;
  if (left.id == TypeId::kTimestamp && right.id == TypeId::kDate) return left;
  if (left.id != right.id) return std::nullopt;
  if (left.is_nested()) return common_nested(left, right);
  return DataType{left.id, 0, std::max(left.scale, right.scale), left.is_utc || right.is_utc};
}

bool converts_to(const Expr& value, const DataType& type) {
  const bool is_whole = value->type.is_exact() && value->type.scale == 0;
  return value->is_untyped || (is_whole && type.id == TypeId::kInt64) || common_type(value->type, type) == type;
}

DataType unify(Exprs& values, std::string_view user) {
  DataType type = kNullType;
  Expr model;
  const auto include = [&](const Expr& value) {
    const std::optional<DataType> common = common_type(type, value->type);
    if (!common) {
      fail(kBadUsage, "{} cannot take both {}, which is {}, and {}, which is {}: add a CAST", user, describe(model),
           model->type.name(), describe(value), value->type.name());
    }
    if (type.id == TypeId::kNull) model = value;
    type = *common;
  };
  for (const Expr& value : values) {
    if (!value->is_untyped) include(value);
  }
  for (Expr& value : values) {
    if (!value->is_untyped) continue;
    value = typed_like(value, type);
    type.annotation = Annotation::kNone;
    if (!value->is_untyped || type.id == TypeId::kNull) include(value);
  }
  for (Expr& value : values) value = cast(value, type);
  return type;
}

Expr as_number(const Expr& value) {
  const Expr number = value->is_untyped ? number_constant(trimmed(text_of(value).value())) : nullptr;
  return number ? number : value;
}

DataType type_named(std::string_view name, const std::vector<int>& modifiers) {
  using enum TypeId;
  static const std::vector<std::pair<std::vector<std::string>, DataType>> types = {
      {{"boolean", "bool"}, kBooleanType},
      {{"tinyint"}, {kInt8}},
      {{"smallint", "int2"}, {kInt16}},
      {{"integer", "int", "int4"}, {kInt32}},
      {{"bigint", "int8", "long"}, kBigintType},
      {{"hugeint"}, DataType::decimal(DataType::kMostDigits, 0)},
      {{"utinyint"}, {kUint8}},
      {{"usmallint"}, {kUint16}},
      {{"uinteger"}, {kUint32}},
      {{"ubigint"}, {kUint64}},
      {{"decimal", "numeric"}, {kDecimal}},
      {{"float", "float4", "real"}, {kFloat}},
      {{"double", "float8"}, kDoubleType},
      {{"text", "varchar", "string", "bpchar", "char"}, kTextType},
      {{"bytes", "bytea", "blob", "binary"}, kBytesType},
      {{"date"}, kDateType},
      {{"time"}, kTimeType},
      {{"timestamp", "datetime"}, kTimestampType},
      {{"timestamptz"}, DataType::timestamp(true)},
      {{"interval"}, kIntervalType}};
  std::vector<std::string> known;
  for (auto [names, type] : types) {
    known.push_back(names.front());
    if (std::ranges::find(names, name) == names.end()) continue;
    if (type.scale != 0 && !modifiers.empty())
      type.scale = std::clamp((modifiers[0] + 2) / 3 * 3, DataType::kMilliseconds, DataType::kNanoseconds);
    return type.id == kDecimal && type.precision == 0 ? decimal_type(modifiers) : type;
  }
  fail(kBadUsage, "there is no type {}{}; there are {}", excerpt(name), suggestion(name, known),
       fmt::join(known, ", "));
}

}  // namespace faro::detail
