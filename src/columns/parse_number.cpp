#include <fast_float/fast_float.h>

#include <charconv>

#include "base/ascii.hpp"
#include "columns/parse_value.hpp"

namespace faro::detail {
namespace {

/// So that an exponent and the length of a record fit in 32 bits together.
constexpr int kMostExponent = 999'999'999;

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_minus_or_plus(std::string_view& text) { return !take_one_of(text, "+") && take_one_of(text, "-"); }

}  // namespace

std::optional<NumberText> NumberText::take_plain(std::string_view& text) {
  NumberText number{take_minus_or_plus(text), take_digits(text)};
  if (take_one_of(text, ".")) number.fraction = take_digits(text);
  return number.whole.empty() && number.fraction.empty() ? std::nullopt : std::optional(number);
}

std::optional<NumberText> NumberText::parse(std::string_view text) {
  std::string_view rest = text;
  std::optional<NumberText> number = take_plain(rest);
  if (!number) {
    const bool negative = take_minus_or_plus(text);
    if (!equals_in_any_case(text, "inf") && !equals_in_any_case(text, "infinity")) return std::nullopt;
    return NumberText{negative, "1", "", kInfiniteExponent};
  }
  if (take_one_of(rest, "eE")) {
    const bool negative = take_minus_or_plus(rest);
    const std::string_view digits = take_digits(rest);
    if (std::from_chars(digits.begin(), digits.end(), number->exponent).ec != std::errc{}) return std::nullopt;
    if (number->exponent > kMostExponent) return std::nullopt;
    if (negative) number->exponent = -number->exponent;
  }
  return rest.empty() ? number : std::nullopt;
}

std::optional<Int128> NumberText::scaled(int scale) const {
  const Int128 limit = power_of_ten(DataType::kMostDigits - 1);
  // How many of the digits are still to come before the point.
  std::int64_t left = std::ssize(whole) + std::int64_t{exponent} + scale;
  Int128 value = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (left > 0 && value >= limit) return std::nullopt;
      if (left > 0) value = 10 * value + (digit - '0');
      if (left-- == 0 && digit >= '5') ++value;
    }
  }
  for (; left > 0 && value != 0; --left, value *= 10) {
    if (value >= limit) return std::nullopt;
  }
  return negative ? -value : value;
}

std::optional<std::int64_t> parse_long_integer(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_double(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  return std::isinf(number) && is_digit(text.back()) ? std::nullopt : std::optional(number);
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equals_in_any_case(text, "true")) return true;
  return equals_in_any_case(text, "false") ? std::optional(false) : std::nullopt;
}

}  // namespace faro::detail
