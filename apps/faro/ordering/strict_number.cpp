#include "ordering/strict_number.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "cli/bad_records.hpp"
#include "ordering/ascii.hpp"
#include "ordering/float_key.hpp"
#include "ordering/key_bytes.hpp"
#include "ordering/text_key.hpp"

namespace faro::tool {
namespace {

enum Sign { kNegativeSign, kZeroSign, kPositiveSign };

/// So that an exponent and the length of a record fit in 32 bits together.
constexpr int kMostExponent = 999'999'999;

bool take_one_of(std::string_view& text, std::string_view bytes) {
  const bool found = !text.empty() && std::find(bytes.begin(), bytes.end(), text.front()) != bytes.end();
  if (found) text.remove_prefix(1);
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_minus_or_plus(std::string_view& text) { return !take_one_of(text, "+") && take_one_of(text, "-"); }

std::optional<NumberText> take_plain_decimal(std::string_view& text) {
  NumberText number{take_minus_or_plus(text), take_digits(text)};
  if (take_one_of(text, ".")) number.fraction = take_digits(text);
  return number.whole.empty() && number.fraction.empty() ? std::nullopt : std::optional(number);
}

std::optional<NumberText> read_infinity(std::string_view text) {
  const bool negative = take_minus_or_plus(text);
  if (!equals_in_any_case(text, "INF") && !equals_in_any_case(text, "INFINITY")) return std::nullopt;
  return NumberText{negative, "1", "", NumberText::kInfiniteExponent};
}

std::optional<NumberText> read_strict_decimal(std::string_view whole) {
  std::string_view text = whole;
  std::optional<NumberText> number = take_plain_decimal(text);
  if (!number) return read_infinity(whole);
  if (take_one_of(text, "eE")) {
    const bool negative = take_minus_or_plus(text);
    const std::string_view digits = take_digits(text);
    if (std::from_chars(digits.begin(), digits.end(), number->exponent).ec != std::errc{}) return {};
    if (number->exponent > kMostExponent) return {};
    if (negative) number->exponent = -number->exponent;
  }
  return text.empty() ? number : std::nullopt;
}

/// A decimal, then perhaps a unit, as in 1.5G, 2Ki or 3MB.
bool is_size(std::string_view text, bool folds_case) {
  if (text.starts_with('+') || !take_plain_decimal(text)) return false;
  if (take_one_of(text, kUnitLetters) || take_one_of(text, folds_case ? "kmgtpezy" : "k")) take_one_of(text, "i");
  take_one_of(text, "B");
  return text.empty();
}

std::size_t strip_leading_zeros(std::string_view& digits) {
  const std::size_t zeros = std::min(digits.find_first_not_of('0'), digits.size());
  digits.remove_prefix(zeros);
  return zeros;
}

void strip_trailing_zeros(std::string_view& digits) { digits = digits.substr(0, digits.find_last_not_of('0') + 1); }

/// The sign, the power of ten of the first significant digit, and then those digits.
void add_decimal(NumberText number, KeyBytes key) {
  strip_leading_zeros(number.whole);
  auto power = static_cast<std::uint32_t>(number.exponent) + (1U << 31);
  power += static_cast<std::uint32_t>(number.whole.size());
  if (number.whole.empty()) power -= static_cast<std::uint32_t>(strip_leading_zeros(number.fraction));
  strip_trailing_zeros(number.fraction);
  if (number.fraction.empty()) strip_trailing_zeros(number.whole);
  if (number.whole.empty() && number.fraction.empty()) return key.add_byte(kZeroSign);

  key.add_byte(number.negative ? kNegativeSign : kPositiveSign);
  const KeyBytes magnitude = key.inverted_if(number.negative);
  magnitude.add(power);
  for (const std::string_view digits : {number.whole, number.fraction}) {
    for (const char digit : digits) magnitude.add_byte(digit);
  }
  magnitude.add_byte(0);
}

}  // namespace

std::optional<NumberText> read_number(std::string_view field) { return read_strict_decimal(trimmed(field)); }

void refuse_number(const Field& field, std::string_view text, const ValueRules& rules) {
  const ValueRules other_mark{!rules.has_decimal_comma};
  std::string advice = fmt::format("if it stands for a missing value, give --null {}", excerpt(text));
  if (std::string room; read_number(other_mark.with_point(text, room))) {
    advice = rules.has_decimal_comma ? "with --decimal-comma, a number has no point"
                                     : "if its comma is a decimal mark, give --decimal-comma";
  } else if (std::ranges::count(text, '/') + std::ranges::count(text, '-') + std::ranges::count(text, ':') >= 2 &&
             std::ranges::any_of(text, is_digit)) {
    advice = "only min and max take dates and times, and only as ISO writes them, such as 2024-03-01T10:00:00Z";
  } else if (std::ranges::any_of(text, is_digit)) {
    advice = "a number has no unit and no mark between its thousands; " + advice;
  }
  throw NotANumber(fmt::format("field {} is {}, which is not a number: {}", field.label(), excerpt(text), advice),
                   field);
}

bool is_number(std::string_view field, const KeyFlags& flags) {
  const std::string_view text = trimmed(field);
  if (flags.general_numeric) return is_float(text);
  return flags.human_numeric ? is_size(text, flags.folds_case) : read_strict_decimal(text).has_value();
}

void add_strict_number_key(std::string_view field, const KeyFlags& flags, KeyWriter& key) {
  const std::string_view text = trimmed(field);
  const KeyBytes bytes(key, flags.reverse);
  bytes.add_byte(text.empty() ? 0 : 1);
  if (text.empty()) return;
  flags.numeric ? add_decimal(read_strict_decimal(text).value_or(NumberText{}), bytes) : add_text_key(text, flags, key);
}

}  // namespace faro::tool
