// Numbers as people write them, so that 0.1 + 0.2 is 0.3.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "columns/parse_value.hpp"

namespace faro::detail {

/// `digits` times ten to the `exponent`. One value has several forms, which compare equal and print alike.
struct Decimal {
  static constexpr int kMostDigits = 38;

  Uint128 digits = 0;
  int exponent = 0;
  bool negative = false;

  /// Empty unless `text` is a number. Further digits are rounded off. Here and below, a half rounds away from zero.
  [[nodiscard]] static std::optional<Decimal> parse(std::string_view text);

  /// `inf` and `Infinity` are numbers, beyond all others.
  [[nodiscard]] static Decimal infinity(bool negative) { return {1, NumberText::kInfiniteExponent, negative}; }
  [[nodiscard]] bool is_infinite() const { return exponent == NumberText::kInfiniteExponent; }

  /// Has at least `least_digits` significant digits, unless fewer are exact. `divisor` is from 1 to 10^18.
  [[nodiscard]] Decimal divided_by(std::uint64_t divisor, int least_digits) const;

  /// Without needless zeros, and with an exponent only where it would take more than kMostDigits digits or zeros.
  [[nodiscard]] std::string text() const;

  friend std::weak_ordering operator<=>(const Decimal& left, const Decimal& right);
};

/// `power` is from 0 to Decimal::kMostDigits.
[[nodiscard]] inline Uint128 unsigned_power_of_ten(int power) { return static_cast<Uint128>(power_of_ten(power)); }

}  // namespace faro::detail
