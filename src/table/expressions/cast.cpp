#include "table/expressions/cast.hpp"

#include <cmath>

#include "columns/parse_value.hpp"
#include "columns/print_value.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

bool is_countable(const DataType& type) { return type.is_number() || type.id == TypeId::kBoolean; }
bool is_instant(const DataType& type) { return type.id == TypeId::kDate || type.id == TypeId::kTimestamp; }

/// Whether the slots can stay as they are.
bool keeps_slots(const DataType& from, const DataType& to) {
  if (from.physical() != to.physical() || from.scale != to.scale) return false;
  if (from.is_exact() && to.is_exact())
    return from.range().first >= to.range().first && from.range().second <= to.range().second;
  return from.id == to.id || to.id == TypeId::kDouble || to.id == TypeId::kBytes;
}

/// Casts one column. Each way of reading a value gives a function from a row to the new value, if there is one.
class ColumnCast {
 public:
  ColumnCast(const Column& from, const DataType& type, OnFailure on_failure, Arena& arena)
      : from_(from), type_(type), on_failure_(on_failure), arena_(arena) {}

  Column from_text() {
    return parse_column(from_, type_, arena_, [this](const Column&, std::size_t row) { return give_up(row); });
  }

  template <class In>
  Column from_exact() {
    const In* const values = from_.as<In>();
    const int scale = from_.type->scale;
    if (type_.id == TypeId::kBoolean)
      return fill<std::uint8_t>([&](std::size_t row) { return std::optional(values[row] != 0); });
    if (type_.is_floating()) return fill_floating([&](std::size_t row) { return exact_to_double(values[row], scale); });
    const Int128 unit = power_of_ten(std::abs(type_.scale - scale));
    if (type_.scale < scale)
      return fill_exact([&](std::size_t row) { return std::optional(divide_rounding(values[row], unit)); });
    // The range is scaled down, since a value that is scaled up could overflow.
    const auto scaled = [values, unit, least = type_.range().first / unit,
                         greatest = type_.range().second / unit](std::size_t row) {
      return values[row] >= least && values[row] <= greatest ? std::optional(values[row] * unit) : std::nullopt;
    };
    return type_.physical() == Physical::kInt64 ? fill<std::int64_t>(scaled) : fill<Int128>(scaled);
  }

  Column from_floating() {
    const double* const values = from_.as<double>();
    if (type_.id == TypeId::kBoolean)
      return fill<std::uint8_t>([&](std::size_t row) { return std::optional(values[row] != 0); });
    if (type_.is_floating()) return fill_floating([&](std::size_t row) { return values[row]; });
    const auto unit = static_cast<double>(power_of_ten(type_.scale));
    return fill_exact([&](std::size_t row) {
      const double whole = type_.is_integer() ? std::nearbyint(values[row]) : std::round(values[row] * unit);
      return std::abs(whole) < 1e38 ? std::optional(static_cast<Int128>(whole)) : std::nullopt;
    });
  }

  Column from_time() {
    const auto ticks_in_day = [](const DataType& type) {
      return type.id == TypeId::kDate ? 1 : kSecondsInDay * static_cast<std::int64_t>(power_of_ten(type.scale));
    };
    const std::int64_t from_day = ticks_in_day(*from_.type);
    const std::int64_t to_day = ticks_in_day(type_);
    const std::int64_t ratio = std::max(from_day, to_day) / std::min(from_day, to_day);
    return fill<std::int64_t>([&](std::size_t row) -> std::optional<std::int64_t> {
      std::int64_t ticks = from_.as<std::int64_t>()[row];
      if (from_.type->id == TypeId::kTimestamp && type_.id == TypeId::kTime) ticks = floor_remainder(ticks, from_day);
      if (to_day < from_day) return floor_divide(ticks, ratio);
      return __builtin_mul_overflow(ticks, ratio, &ticks) ? std::nullopt : std::optional(ticks);
    });
  }

 private:
  [[nodiscard]] bool give_up(std::size_t row) const {
    if (on_failure_ == OnFailure::kNull) return false;
    fail(kBadData, "{} cannot be cast to {}; TRY_CAST gives null for such a value", describe_value(from_, row),
         type_.name());
  }

  template <class Out, class Read>
  Column fill(const Read& read) {
    Column result = strict_result({{&from_, 1}, type_, from_.size, arena_});
    for (std::size_t row = 0; row < from_.size; ++row) {
      // The slot of a null is zero, which every cast keeps.
      const auto value = read(row);
      result.as<Out>()[row] = value ? static_cast<Out>(*value) : Out{};
      if (!value && !give_up(row)) result.set_null(row, arena_);
    }
    return result;
  }

  template <class Read>
  Column fill_floating(const Read& read) {
    return fill<double>([&](std::size_t row) -> std::optional<double> {
      const double value = read(row);
      if (type_.id == TypeId::kDouble || !std::isfinite(value)) return value;
      if (std::abs(value) > std::numeric_limits<float>::max()) return std::nullopt;
      return static_cast<float>(value);
    });
  }

  template <class Read>
  Column fill_exact(const Read& read) {
    const auto in_range = [&, range = type_.range()](std::size_t row) {
      const std::optional<Int128> value = read(row);
      return value && *value >= range.first && *value <= range.second ? value : std::nullopt;
    };
    return type_.physical() == Physical::kInt64 ? fill<std::int64_t>(in_range) : fill<Int128>(in_range);
  }

  const Column& from_;
  const DataType& type_;
  const OnFailure on_failure_;
  Arena& arena_;
};

}  // namespace

double exact_to_double(Int128 value, int scale) {
  // Within these, both numbers are exact as doubles, so the one division rounds rightly.
  constexpr std::int64_t kExactLimit = std::int64_t{1} << 53;
  const auto word = static_cast<std::int64_t>(value);
  if (word == value && scale == 0) return static_cast<double>(word);
  if (value < kExactLimit && value > -kExactLimit && scale <= DataType::kWordDigits)
    return static_cast<double>(word) / static_cast<double>(static_cast<std::int64_t>(power_of_ten(scale)));
  return parse_double(fmt::format("{}e-{}", value, scale)).value();
}

Column cast_column(const Column& column, const DataType& type, OnFailure on_failure, Arena& arena) {
  const DataType& from = *column.type;
  if (from.id == TypeId::kNull) return Column::nulls(type, column.size, arena);
  if (type.id == TypeId::kText) return print_column(column, arena);
  if (from.is_nested() || keeps_slots(from, type)) {
    Column same = column;
    same.type = &type;
    same.children = arena.allocate<Column>(type.members().size());
    for (std::size_t child = 0; child < type.members().size(); ++child)
      same.children[child] = cast_column(column.children[child], type.members()[child].type, on_failure, arena);
    return same;
  }
  ColumnCast caster(column, type, on_failure, arena);
  if (from.id == TypeId::kText) return caster.from_text();
  if (from.id == TypeId::kBoolean) return caster.from_exact<std::uint8_t>();
  if (from.is_floating()) return caster.from_floating();
  if (!from.is_exact()) return caster.from_time();
  return from.physical() == Physical::kInt64 ? caster.from_exact<std::int64_t>() : caster.from_exact<Int128>();
}

bool can_cast(const DataType& from, const DataType& to) {
  if (from.id == TypeId::kNull || to.id == TypeId::kText) return true;
  if (from.is_nested() || to.is_nested()) {
    return from.id == to.id && std::ranges::equal(from.members(), to.members(), can_cast, &Member::type, &Member::type);
  }
  return from.id == to.id || from.id == TypeId::kText || (is_countable(from) && is_countable(to)) ||
         (is_instant(from) && is_instant(to)) || (from.id == TypeId::kTimestamp && to.id == TypeId::kTime);
}

Expr explicit_cast(const Expr& value, const DataType& type, OnFailure on_failure) {
  if (value->type != type || (value->type.annotation == Annotation::kNone && value->type.zone.empty()))
    return cast(value, type, on_failure);
  return Invocation{"cast", {value}}.finish(type, [](const Call& call) { return call.arguments[0]; });
}

Expr cast(const Expr& value, const DataType& type, OnFailure on_failure) {
  if (value->type == type) return value->is_untyped ? text_constant(text_of(value).value()) : value;
  if (!can_cast(value->type, type))
    fail(kBadUsage, "{} is {}, which cannot be cast to {}", describe(value), value->type.name(), type.name());
  if (value->is_untyped && on_failure == OnFailure::kThrow) {
    Arena arena;
    const Column parsed = cast_column(column_of(*value, arena), type, OnFailure::kNull, arena);
    if (!parsed.is_valid(0)) fail(kBadUsage, "{} cannot be read as {}", describe(value), type.name());
    return constant_at(parsed, 0);
  }
  const bool tries = on_failure == OnFailure::kNull;
  return Invocation{tries ? "try_cast" : "cast", {value}, tries ? type.name() : ""}.finish(
      type,
      [on_failure](const Call& call) { return cast_column(call.arguments[0], call.type, on_failure, call.arena); });
}

}  // namespace faro::detail
