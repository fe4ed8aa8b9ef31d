#include "jobs/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "base/ascii.hpp"
#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr int kMostDigits = Decimal::kMostDigits;

Decimal rounded(const NumberText& text) {
  Decimal number{0, text.exponent - static_cast<int>(text.fraction.size()), text.negative};
  std::optional<char> first_dropped;
  for (const std::string_view part : {text.whole, text.fraction}) {
    for (const char digit : part) {
      if (number.digits < unsigned_power_of_ten(kMostDigits - 1)) {
        number.digits = 10 * number.digits + static_cast<unsigned>(digit - '0');
      } else {
        first_dropped = first_dropped.value_or(digit);
        ++number.exponent;
      }
    }
  }
  if (first_dropped.value_or('0') >= '5') ++number.digits;
  if (number.digits == unsigned_power_of_ten(kMostDigits)) return {1, number.exponent + kMostDigits, number.negative};
  return number;
}

int digit_count(Uint128 digits) {
  // 1233 / 4096 is just under the logarithm of two.
  const auto high = static_cast<std::uint64_t>(digits >> 64);
  const auto guess = static_cast<int>(
      (high != 0 ? 64 + std::bit_width(high) : std::bit_width(static_cast<std::uint64_t>(digits))) * 1233 / 4096);
  return guess + (digits >= unsigned_power_of_ten(guess) ? 1 : 0);
}

int sign_of(const Decimal& number) {
  if (number.digits == 0) return 0;
  return number.negative ? -1 : 1;
}

std::weak_ordering compare_magnitudes(const Decimal& left, const Decimal& right) {
  if (left.exponent == right.exponent) return left.digits <=> right.digits;
  const int left_count = digit_count(left.digits);
  const int right_count = digit_count(right.digits);
  if (const auto order = left.exponent + left_count <=> right.exponent + right_count; std::is_neq(order)) return order;
  return left.digits * unsigned_power_of_ten(kMostDigits - left_count) <=>
         right.digits * unsigned_power_of_ten(kMostDigits - right_count);
}

/// The digits of a number that is not zero, which is 0.DIGITS times ten to the `point()`. The last is not a zero.
class SignificantDigits {
 public:
  explicit SignificantDigits(const Decimal& number) {
    const char* end = fmt::format_to(text_.data(), "{}", number.digits);
    point_ = number.exponent + static_cast<int>(end - text_.data());
    while (end[-1] == '0') --end;
    size_ = static_cast<std::size_t>(end - text_.data());
  }

  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }
  [[nodiscard]] int point() const { return point_; }

 private:
  std::array<char, kMostDigits + 1> text_{};
  std::size_t size_ = 0;
  int point_ = 0;
};

void append_zeros(int count, std::string& out) {
  for (; count > 0; --count) out.push_back('0');
}

void print_with_point(std::string_view digits, int point, std::string& out) {
  const std::string_view whole = digits.substr(0, static_cast<std::size_t>(std::max(point, 0)));
  out.append(whole);
  append_zeros(std::max(point, 1) - static_cast<int>(whole.size()), out);
  if (whole.size() == digits.size()) return;
  out.push_back('.');
  append_zeros(-point, out);
  out.append(digits.substr(whole.size()));
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const std::optional<NumberText> parts = NumberText::parse(trimmed(text));
  return parts ? std::optional(rounded(*parts)) : std::nullopt;
}

Decimal Decimal::divided_by(std::uint64_t divisor, int least_digits) const {
  if (is_infinite()) return *this;
  Decimal quotient{digits / divisor, exponent, negative};
  auto rest = static_cast<std::uint64_t>(digits - quotient.digits * divisor);
  for (; rest != 0 && quotient.digits < unsigned_power_of_ten(least_digits - 1); --quotient.exponent) {
    quotient.digits = 10 * quotient.digits + 10 * rest / divisor;
    rest = 10 * rest % divisor;
  }
  if (2 * rest >= divisor) ++quotient.digits;
  if (quotient.digits == unsigned_power_of_ten(kMostDigits)) return {1, quotient.exponent + kMostDigits, negative};
  return quotient;
}

std::string Decimal::text() const {
  if (digits == 0) return "0";
  std::string out = negative ? "-" : "";
  if (is_infinite()) return out + "Infinity";
  if (const auto word = static_cast<std::uint64_t>(digits); exponent == 0 && word == digits)
    return out + std::to_string(word);
  const SignificantDigits significant(*this);
  const bool is_plain = significant.point() <= kMostDigits && significant.point() > -kMostDigits;
  print_with_point(significant.text(), is_plain ? significant.point() : 1, out);
  return is_plain ? out : fmt::format("{}e{:+}", out, significant.point() - 1);
}

std::weak_ordering operator<=>(const Decimal& left, const Decimal& right) {
  const int sign = sign_of(left);
  if (sign != sign_of(right) || sign == 0) return sign <=> sign_of(right);
  return sign > 0 ? compare_magnitudes(left, right) : compare_magnitudes(right, left);
}

}  // namespace faro::detail
