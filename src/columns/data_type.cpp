#include "columns/data_type.hpp"

#include <fmt/ranges.h>

#include <array>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<Int128, DataType::kMostDigits + 1> powers{1};
  for (std::size_t power = 1; power < powers.size(); ++power) powers[power] = 10 * powers[power - 1];
  return powers;
}();

int nesting_depth(const DataType& type) {
  int depth = 0;
  for (const Member& member : type.members()) depth = std::max(depth, 1 + nesting_depth(member.type));
  return depth;
}

DataType nested_type(TypeId id, std::vector<Member> members) {
  DataType type{.id = id, .children = std::make_shared<const std::vector<Member>>(std::move(members))};
  if (nesting_depth(type) > DataType::kDeepest)
    fail(kBadData, "lists and structs are nested more than {} deep", DataType::kDeepest);
  return type;
}

std::string time_type_name(const char* base, const DataType& type) {
  return fmt::format("{}{}{}", base, type.is_utc ? "tz" : "",
                     type.scale == DataType::kMicroseconds ? "" : fmt::format("({})", type.scale));
}

}  // namespace

Int128 power_of_ten(int power) { return kPowersOfTen[static_cast<std::size_t>(power)]; }

DataType DataType::list_of(DataType element) { return nested_type(TypeId::kList, {{"element", std::move(element)}}); }

DataType DataType::map_of(DataType key, DataType value) {
  return nested_type(TypeId::kMap, {{"key_value", struct_of({{"key", std::move(key)}, {"value", std::move(value)}})}});
}

DataType DataType::struct_of(std::vector<Member> members) { return nested_type(TypeId::kStruct, std::move(members)); }

DataType DataType::with_members(std::vector<Member> others) const { return nested_type(id, std::move(others)); }

Physical DataType::physical() const {
  using enum TypeId;
  switch (id) {
    case kNull:
    case kBoolean:
      return Physical::kByte;
    case kUint64:
    case kInterval:
      return Physical::kInt128;
    case kDecimal:
      return precision > kWordDigits ? Physical::kInt128 : Physical::kInt64;
    case kFloat:
    case kDouble:
      return Physical::kDouble;
    case kText:
    case kBytes:
      return Physical::kString;
    case kList:
    case kMap:
      return Physical::kList;
    case kStruct:
      return Physical::kStruct;
    default:
      return Physical::kInt64;
  }
}

std::span<const Member> DataType::members() const { return children ? *children : std::span<const Member>(); }

const DataType& DataType::element() const { return children->front().type; }

std::pair<Int128, Int128> DataType::range() const {
  if (id == TypeId::kDecimal) return {1 - power_of_ten(precision), power_of_ten(precision) - 1};
  const bool is_signed = id < TypeId::kUint8;
  const Int128 half = Int128{1} << (bits() - 1);
  return is_signed ? std::pair(-half, half - 1) : std::pair(Int128{0}, 2 * half - 1);
}

int DataType::digits() const {
  if (id == TypeId::kDecimal) return precision;
  return static_cast<int>(std::ranges::upper_bound(kPowersOfTen, range().second) - kPowersOfTen.begin());
}

std::string DataType::name() const {
  using enum TypeId;
  if (is_duration())
    return fmt::format("bigint of {}", std::array{"s", "ms", "us", "ns"}.at(static_cast<std::size_t>(duration_unit())));
  switch (id) {
    case kDecimal:
      return fmt::format("decimal({},{})", precision, scale);
    case kTime:
      return time_type_name("time", *this);
    case kTimestamp:
      return time_type_name("timestamp", *this);
    case kList:
      return element().name() + "[]";
    case kMap:
      return fmt::format("map({}, {})", element().members()[0].type.name(), element().members()[1].type.name());
    case kStruct: {
      std::vector<std::string> parts;
      for (const Member& member : members()) parts.push_back(member.name + ' ' + member.type.name());
      return fmt::format("struct({})", fmt::join(parts, ", "));
    }
    default:
      constexpr std::array kNames = {"null",      "boolean",  "tinyint", "smallint", "integer", "bigint", "utinyint",
                                     "usmallint", "uinteger", "ubigint", "",         "float",   "double", "text",
                                     "bytes",     "date",     "",        "",         "interval"};
      return kNames.at(static_cast<std::size_t>(id));
  }
}

bool operator==(const DataType& left, const DataType& right) {
  return left.id == right.id && left.precision == right.precision && left.scale == right.scale &&
         left.is_utc == right.is_utc && std::ranges::equal(left.members(), right.members());
}

}  // namespace faro::detail
