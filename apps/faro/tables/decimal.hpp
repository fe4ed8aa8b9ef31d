// Numbers as people write them, so that 0.1 + 0.2 is 0.3.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ordering/strict_number.hpp"
#include "tables/buffer.hpp"

namespace faro::tool {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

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
  void print(Buffer& out) const;
  /// Appends bytes whose order is that of the numbers. Those of one number never start those of another.
  void append_order(Buffer& out) const;

  friend std::weak_ordering operator<=>(const Decimal& left, const Decimal& right);
};

/// `power` is from 0 to Decimal::kMostDigits.
[[nodiscard]] Uint128 power_of_ten(int power);

}  // namespace faro::tool
