// The operators on numbers. Integers are computed as bigint, and floats as double.
#include <cmath>

#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

constexpr RowFault kPastBigint{"overflows bigint: cast an operand to double or to decimal(38,0)"};
constexpr RowFault kPastDecimal{"has more than 38 digits: cast an operand to double"};

enum class Domain { kInteger, kDecimal, kFloating, kOther };

Domain domain_of(Invocation& call) {
  Domain domain = Domain::kInteger;
  for (Expr& argument : call.arguments) {
    argument = as_number(argument);
    const DataType& type = argument->type;
    if (type.id == TypeId::kNull) argument = null_constant(kBigintType);
    const Domain own = argument->type.is_floating()           ? Domain::kFloating
                       : !argument->type.is_exact()           ? Domain::kOther
                       : argument->type.id >= TypeId::kUint64 ? Domain::kDecimal
                                                              : Domain::kInteger;
    domain = std::max(domain, own);
  }
  return domain;
}

Int128 within_digits(Int128 value) {
  const Int128 limit = power_of_ten(DataType::kMostDigits);
  if (value >= limit || value <= -limit) throw RowFault{kPastDecimal};
  return value;
}

Int128 multiply_wide(Int128 left, Int128 right) {
  const auto left_word = static_cast<std::int64_t>(left);
  const auto right_word = static_cast<std::int64_t>(right);
  if (left_word == left && right_word == right) return Int128{left_word} * right_word;
  const auto magnitude = [](Int128 value) { return static_cast<Uint128>(value < 0 ? -value : value); };
  Uint128 product = 0;
  if (__builtin_mul_overflow(magnitude(left), magnitude(right), &product) || product >> 127 != 0)
    throw RowFault{kPastDecimal};
  return within_digits((left < 0) == (right < 0) ? static_cast<Int128>(product) : -static_cast<Int128>(product));
}

/// Casts both operands to one decimal type that has `spare_digits` more than either, and returns that.
DataType align_decimals(Invocation& call, int spare_digits) {
  const int scale = std::max(call.type(0).scale, call.type(1).scale);
  const int whole = std::max(call.type(0).digits() - call.type(0).scale, call.type(1).digits() - call.type(1).scale);
  DataType type = DataType::decimal(std::min(whole + scale + spare_digits, DataType::kMostDigits), scale);
  for (Expr& argument : call.arguments) argument = cast(argument, type);
  return type;
}

template <int Sign>
Expr bind_sum(Invocation& call) {
  const Domain domain = domain_of(call);
  if (domain == Domain::kOther) return bind_time_arithmetic(call);
  if (domain == Domain::kFloating)
    return call.plain<double, double, double>([](double left, double right) { return left + Sign * right; });
  const auto add_words = [](std::int64_t left, std::int64_t right) {
    if (Sign > 0 ? __builtin_add_overflow(left, right, &left) : __builtin_sub_overflow(left, right, &left))
      throw RowFault{kPastBigint};
    return left;
  };
  if (domain == Domain::kInteger) return call.plain<std::int64_t, std::int64_t, std::int64_t>(add_words);
  const DataType type = align_decimals(call, 1);
  if (type.physical() == Physical::kInt64)
    return call.each_row<std::int64_t, std::int64_t, std::int64_t>(type, add_words);
  return call.each_row<Int128, Int128, Int128>(type, [](Int128 left, Int128 right) {
    if (__builtin_add_overflow(left, Sign * right, &left)) throw RowFault{kPastDecimal};
    return within_digits(left);
  });
}

Expr bind_negation(Invocation& call) {
  const Domain domain = domain_of(call);
  const DataType& type = call.type(0);
  if (domain == Domain::kFloating) return call.each_row<double, double>(type, std::negate<double>());
  if (domain == Domain::kOther) {
    if (type.id != TypeId::kInterval) call.refuse_types();
    call = {"*", {call.arguments[0], integer_constant(-1)}};
    return bind_time_arithmetic(call);
  }
  if (type.physical() == Physical::kInt128)
    return call.each_row<Int128, Int128>(DataType::decimal(type.digits(), type.scale), std::negate<Int128>());
  return call.each_row<std::int64_t, std::int64_t>(type.is_integer() ? kBigintType : type, [](std::int64_t value) {
    if (value == std::numeric_limits<std::int64_t>::min()) throw RowFault{kPastBigint};
    return -value;
  });
}

Expr bind_plus(Invocation& call) {
  if (call.arguments.size() == 2) return bind_sum<1>(call);
  if (domain_of(call) == Domain::kOther) call.refuse_types();
  return call.arguments[0];
}

Expr bind_product(Invocation& call) {
  const Domain domain = domain_of(call);
  if (domain == Domain::kOther) return bind_time_arithmetic(call);
  if (domain == Domain::kFloating) return call.plain<double, double, double>(std::multiplies<double>());
  const auto multiply_words = [](std::int64_t left, std::int64_t right) {
    if (__builtin_mul_overflow(left, right, &left)) throw RowFault{kPastBigint};
    return left;
  };
  if (domain == Domain::kInteger) return call.plain<std::int64_t, std::int64_t, std::int64_t>(multiply_words);

  const DataType type =
      DataType::decimal(std::min(call.type(0).digits() + call.type(1).digits(), DataType::kMostDigits),
                        call.type(0).scale + call.type(1).scale);
  if (type.scale > type.precision)
    fail(kBadUsage, "the product would have {} digits after its point: cast an operand to double", type.scale);
  if (type.physical() == Physical::kInt64)
    return call.each_row<std::int64_t, std::int64_t, std::int64_t>(type, multiply_words);
  if (call.type(0).physical() == Physical::kInt64 && call.type(1).physical() == Physical::kInt64) {
    return call.each_row<Int128, std::int64_t, std::int64_t>(
        type, [](std::int64_t left, std::int64_t right) { return Int128{left} * right; });
  }
  for (Expr& argument : call.arguments)
    argument = cast(argument, DataType::decimal(DataType::kMostDigits, argument->type.scale));
  return call.each_row<Int128, Int128, Int128>(type,
                                               [](Int128 left, Int128 right) { return multiply_wide(left, right); });
}

Expr bind_quotient(Invocation& call) {
  if (domain_of(call) == Domain::kOther) return bind_time_arithmetic(call);
  return call.plain<double, double, double>(std::divides<double>());
}

/// An exact number divided by zero is null.
template <class Integer>
std::optional<Integer> remainder_of(Integer left, Integer right) {
  if (right == 0) return std::nullopt;
  return right == -1 ? 0 : left % right;
}

Expr bind_remainder(Invocation& call) {
  const Domain domain = domain_of(call);
  if (domain == Domain::kOther) call.refuse_types();
  if (domain == Domain::kFloating)
    return call.plain<double, double, double>([](double left, double right) { return std::fmod(left, right); });
  if (domain == Domain::kInteger)
    return call.plain<std::int64_t, std::int64_t, std::int64_t>(
        [](std::int64_t left, std::int64_t right) { return remainder_of(left, right); });
  const DataType type = align_decimals(call, 0);
  return type.physical() == Physical::kInt64
             ? call.each_row<std::int64_t, std::int64_t, std::int64_t>(type, remainder_of<std::int64_t>)
             : call.each_row<Int128, Int128, Int128>(type, remainder_of<Int128>);
}

Expr bind_whole_quotient(Invocation& call) {
  const Domain domain = domain_of(call);
  if (domain > Domain::kDecimal || call.type(0).scale + call.type(1).scale != 0) return bind_quotient(call);
  if (domain == Domain::kDecimal) {
    return call.each_row<Int128, Int128, Int128>(
        align_decimals(call, DataType::kMostDigits),
        [](Int128 left, Int128 right) { return right == 0 ? std::nullopt : std::optional(left / right); });
  }
  return call.plain<std::int64_t, std::int64_t, std::int64_t>([](std::int64_t left, std::int64_t right) {
    if (right == -1 && left == std::numeric_limits<std::int64_t>::min()) throw RowFault{kPastBigint};
    return right == 0 ? std::nullopt : std::optional(left / right);
  });
}

}  // namespace

ScalarFunctions arithmetic_functions() {
  return {{"+", 1, 2, bind_plus},
          {"-", 1, 2,
           [](Invocation& call) { return call.arguments.size() == 1 ? bind_negation(call) : bind_sum<-1>(call); }},
          {"*", 2, 2, bind_product},
          {"/", 2, 2, bind_quotient},
          {"//", 2, 2, bind_whole_quotient},
          {"%", 2, 2, bind_remainder},
          {"mod", 2, 2, bind_remainder}};
}

}  // namespace faro::detail
