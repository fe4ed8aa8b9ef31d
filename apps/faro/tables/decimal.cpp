#include "tables/decimal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "ordering/ascii.hpp"

namespace faro::tool {
namespace {

constexpr int kMostDigits = Decimal::kMostDigits;
/// This many digits always fit in 64 bits.
constexpr int kWordDigits = 19;

constexpr auto kPowersOfTen = [] {
  std::array<Uint128, kMostDigits + 1> powers{1};
  for (std::size_t power = 1; power < powers.size(); ++power) powers[power] = 10 * powers[power - 1];
  return powers;
}();

/// Most numbers in tables are a few digits, perhaps with a minus and a point.
std::optional<Decimal> parse_short(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > kWordDigits || text == ".") return std::nullopt;
  std::uint64_t digits = 0;
  std::size_t point = text.size();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      digits = 10 * digits + static_cast<unsigned>(text[at] - '0');
    } else if (text[at] == '.' && point == text.size()) {
      point = at;
    } else {
      return std::nullopt;
    }
  }
  return Decimal{digits, point == text.size() ? 0 : -static_cast<int>(text.size() - 1 - point), negative};
}

Decimal rounded(const NumberText& text) {
  Decimal number{0, text.exponent - static_cast<int>(text.fraction.size()), text.negative};
  std::optional<char> first_dropped;
  for (const std::string_view part : {text.whole, text.fraction}) {
    for (const char digit : part) {
      if (number.digits < power_of_ten(kMostDigits - 1)) {
        number.digits = 10 * number.digits + static_cast<unsigned>(digit - '0');
      } else {
        first_dropped = first_dropped.value_or(digit);
        ++number.exponent;
      }
    }
  }
  if (first_dropped.value_or('0') >= '5') ++number.digits;
  if (number.digits == power_of_ten(kMostDigits)) return {1, number.exponent + kMostDigits, number.negative};
  return number;
}

int digit_count(Uint128 digits) {
  return static_cast<int>(std::ranges::upper_bound(kPowersOfTen, digits) - kPowersOfTen.begin());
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
  return left.digits * power_of_ten(kMostDigits - left_count) <=>
         right.digits * power_of_ten(kMostDigits - right_count);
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

void append_zeros(int count, Buffer& out) {
  for (; count > 0; --count) out.push_back('0');
}

void print_with_point(std::string_view digits, int point, Buffer& out) {
  const std::string_view whole = digits.substr(0, static_cast<std::size_t>(std::max(point, 0)));
  out.append(whole);
  append_zeros(std::max(point, 1) - static_cast<int>(whole.size()), out);
  if (whole.size() == digits.size()) return;
  out.push_back('.');
  append_zeros(-point, out);
  out.append(digits.substr(whole.size()));
}

}  // namespace

Uint128 power_of_ten(int power) { return kPowersOfTen[static_cast<std::size_t>(power)]; }

std::optional<Decimal> Decimal::parse(std::string_view text) {
  if (const std::optional<Decimal> number = parse_short(text)) return number;
  const std::optional<NumberText> parts = read_number(text);
  return parts ? std::optional(rounded(*parts)) : std::nullopt;
}

Decimal Decimal::divided_by(std::uint64_t divisor, int least_digits) const {
  if (is_infinite()) return *this;
  Decimal quotient{digits / divisor, exponent, negative};
  auto rest = static_cast<std::uint64_t>(digits - quotient.digits * divisor);
  for (; rest != 0 && quotient.digits < power_of_ten(least_digits - 1); --quotient.exponent) {
    quotient.digits = 10 * quotient.digits + 10 * rest / divisor;
    rest = 10 * rest % divisor;
  }
  if (2 * rest >= divisor) ++quotient.digits;
  if (quotient.digits == power_of_ten(kMostDigits)) return {1, quotient.exponent + kMostDigits, negative};
  return quotient;
}

void Decimal::print(Buffer& out) const {
  if (digits == 0) return out.push_back('0');
  if (negative) out.push_back('-');
  if (is_infinite()) return out.append(std::string_view("Infinity"));
  if (exponent == 0 && digits < power_of_ten(kWordDigits)) return append_whole(static_cast<std::uint64_t>(digits), out);
  const SignificantDigits significant(*this);
  const bool is_plain = significant.point() <= kMostDigits && significant.point() > -kMostDigits;
  print_with_point(significant.text(), is_plain ? significant.point() : 1, out);
  if (!is_plain) fmt::format_to(fmt::appender(out), "e{:+}", significant.point() - 1);
}

void Decimal::append_order(Buffer& out) const {
  out.push_back(static_cast<char>(1 + sign_of(*this)));
  if (digits == 0) return;
  const std::size_t start = out.size();
  const SignificantDigits significant(*this);
  append_big_endian(static_cast<std::uint32_t>(significant.point()) ^ (1U << 31), out);
  out.append(significant.text());
  out.push_back('\0');
  if (!negative) return;
  for (std::size_t at = start; at < out.size(); ++at) out[at] = static_cast<char>(~out[at]);
}

std::weak_ordering operator<=>(const Decimal& left, const Decimal& right) {
  const int sign = sign_of(left);
  if (sign != sign_of(right) || sign == 0) return sign <=> sign_of(right);
  return sign > 0 ? compare_magnitudes(left, right) : compare_magnitudes(right, left);
}

}  // namespace faro::tool
