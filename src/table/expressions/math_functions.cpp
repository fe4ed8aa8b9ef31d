#include <cmath>
#include <numbers>

#include "base/hashing.hpp"
#include "columns/temporal.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

/// Makes the first argument a number, and says whether it is an exact one.
bool has_exact_argument(Invocation& call) {
  call.arguments[0] = as_number(call.arguments[0]);
  if (!call.type(0).is_exact()) call.expect(0, kDoubleType);
  return call.type(0).is_exact();
}

/// Drops the digits of an exact number beyond `scale`, which may be negative, through `divide(value, unit)`.
template <class Divide>
Expr drop_digits(Invocation& call, int scale, Divide divide) {
  const DataType from = call.type(0);
  if (scale >= from.scale) return call.arguments[0];
  const int kept = std::max(scale, 0);
  const DataType wide = DataType::decimal(DataType::kMostDigits, from.scale);
  const Int128 unit = power_of_ten(std::min(from.scale - scale, DataType::kMostDigits));
  const Int128 factor = power_of_ten(std::min(kept - scale, DataType::kMostDigits));
  call.arguments = {cast(call.arguments[0], wide)};
  const Expr rounded = call.each_row<Int128, Int128>(DataType::decimal(DataType::kMostDigits, kept), [=](Int128 value) {
    const Int128 count = divide(value, unit);
    if (std::max(count, -count) >= power_of_ten(DataType::kMostDigits) / factor && count != 0)
      throw RowFault{"has more than 38 digits"};
    return count * factor;
  });
  const int digits = std::min(from.digits() - from.scale + kept + 1, DataType::kMostDigits);
  return cast(rounded, from.is_integer() && from.id != TypeId::kUint64 ? kBigintType : DataType::decimal(digits, kept));
}

Expr bind_round(Invocation& call) {
  call.supply(1, integer_constant(0));
  if (const std::optional<std::int64_t> digits = integer_of(call.arguments[1]); has_exact_argument(call) && digits) {
    call.detail = std::to_string(*digits);
    const std::int64_t scale = std::clamp<std::int64_t>(*digits, -DataType::kMostDigits, DataType::kMostDigits);
    return drop_digits(call, static_cast<int>(scale), divide_rounding);
  }
  return call.plain<double, double, std::int64_t>([](double value, std::int64_t digits) {
    const double unit = std::pow(10.0, std::abs(static_cast<double>(digits)));
    const double rounded = digits < 0 ? std::round(value / unit) * unit : std::round(value * unit) / unit;
    return std::isfinite(rounded) ? rounded : digits < 0 && std::isfinite(value) ? 0 : value;
  });
}

Expr bind_floor(Invocation& call) {
  if (has_exact_argument(call)) return drop_digits(call, 0, floor_divide<Int128>);
  return call.plain<double, double>([](double value) { return std::floor(value); });
}

Expr bind_ceil(Invocation& call) {
  if (!has_exact_argument(call)) return call.plain<double, double>([](double value) { return std::ceil(value); });
  return drop_digits(call, 0, [](Int128 value, Int128 unit) { return -floor_divide(-value, unit); });
}

Expr bind_trunc(Invocation& call) {
  if (has_exact_argument(call)) return drop_digits(call, 0, std::divides<Int128>());
  return call.plain<double, double>([](double value) { return std::trunc(value); });
}

Expr bind_abs(Invocation& call) {
  if (!has_exact_argument(call)) return call.plain<double, double>([](double value) { return std::abs(value); });
  const DataType& type = call.type(0);
  if (type.physical() == Physical::kInt128)
    return call.each_row<Int128, Int128>(type, [](Int128 value) { return value < 0 ? -value : value; });
  return call.each_row<std::int64_t, std::int64_t>(type.is_integer() ? kBigintType : type, [](std::int64_t value) {
    if (value == std::numeric_limits<std::int64_t>::min()) throw RowFault{"overflows bigint"};
    return std::abs(value);
  });
}

template <double (*Function)(double)>
Expr bind_real(Invocation& call) {
  return call.plain<double, double>(Function);
}

template <double (*Logarithm)(double)>
Expr bind_logarithm(Invocation& call) {
  return call.plain<double, double>([](double value) {
    if (value <= 0) throw RowFault{"has no value: a logarithm needs a number above zero"};
    return Logarithm(value);
  });
}

Expr bind_sqrt(Invocation& call) {
  return call.plain<double, double>([](double value) {
    if (value < 0) throw RowFault{"has no value: the number is negative"};
    return std::sqrt(value);
  });
}

Expr bind_power(Invocation& call) {
  return call.plain<double, double, double>([](double base, double power) { return std::pow(base, power); });
}

/// Users split data by it, so it never changes: XXH3 of the arguments as a key, without its highest bit.
Expr bind_hash(Invocation& call) {
  return call.finish(kBigintType, [](const Call& rows) {
    const Column result = Column::make(rows.type, rows.rows, rows.arena);
    std::fill_n(result.as<std::uint64_t>(), rows.rows, 0);
    for (const Column& argument : rows.arguments) {
      const Column keys = key_column(argument, kKeyCell, rows.arena);
      for (std::size_t row = 0; row < rows.rows; ++row) {
        const std::string_view key = keys.as<std::string_view>()[row];
        std::uint64_t& hash = result.as<std::uint64_t>()[row];
        hash = XXH3_64bits_withSeed(key.data(), key.size(), hash) >> 1;
      }
    }
    return result;
  });
}

}  // namespace

ScalarFunctions math_functions() {
  return {
      {"abs", 1, 1, bind_abs},
      {"round", 1, 2, bind_round},
      {"floor", 1, 1, bind_floor},
      {"ceil ceiling", 1, 1, bind_ceil},
      {"trunc", 1, 1, bind_trunc},
      {"sign", 1, 1,
       [](Invocation& call) { return call.plain<std::int64_t, double>([](double x) { return (x > 0) - (x < 0); }); }},
      {"sqrt", 1, 1, bind_sqrt},
      {"ln", 1, 1, bind_logarithm<::log>},
      {"log10 log", 1, 1, bind_logarithm<::log10>},
      {"log2", 1, 1, bind_logarithm<::log2>},
      {"exp", 1, 1, bind_real<::exp>},
      {"sin", 1, 1, bind_real<::sin>},
      {"cos", 1, 1, bind_real<::cos>},
      {"tan", 1, 1, bind_real<::tan>},
      {"pi", 0, 0, [](Invocation& call) { return call.plain<double>([] { return std::numbers::pi; }); }},
      {"power pow", 2, 2, bind_power},
      {"^", 2, 2, bind_power},
      {"isnan", 1, 1,
       [](Invocation& call) { return call.plain<std::uint8_t, double>([](double x) { return std::isnan(x); }); }},
      {"isfinite", 1, 1,
       [](Invocation& call) { return call.plain<std::uint8_t, double>([](double x) { return std::isfinite(x); }); }},
      {"hash", 1, ScalarFunction::kAnyNumber, bind_hash},
  };
}

}  // namespace faro::detail
