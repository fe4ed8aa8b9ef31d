#include "formats/ordering/strict_number.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "base/wording.hpp"
#include "columns/parse_value.hpp"
#include "formats/ordering/float_key.hpp"
#include "formats/ordering/key_bytes.hpp"
#include "formats/ordering/text_key.hpp"
#include "formats/text/bad_records.hpp"

namespace faro::detail {
namespace {

enum Sign { kNegativeSign, kZeroSign, kPositiveSign };

/// A decimal, then perhaps a unit, as in 1.5G, 2Ki or 3MB.
bool is_size(std::string_view text, bool folds_case) {
  if (text.starts_with('+') || !NumberText::take_plain(text)) return false;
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

void refuse_number(const Field& field, std::string_view text, const ValueRules& rules) {
  const ValueRules other_mark{!rules.has_decimal_comma};
  std::string advice = fmt::format("if it stands for a missing value, give --null {}", excerpt(text));
  if (std::string room; NumberText::parse(trimmed(other_mark.with_point(text, room)))) {
    advice = rules.has_decimal_comma ? "with --decimal-comma, a number has no point"
                                     : "if its comma is a decimal mark, give --decimal-comma";
  } else if (std::ranges::count(text, '/') + std::ranges::count(text, '-') + std::ranges::count(text, ':') >= 2 &&
             std::ranges::any_of(text, is_digit)) {
    advice = "only min and max take dates and times, and only as ISO writes them, such as 2024-03-01T10:00:00Z";
  } else if (std::ranges::any_of(text, is_digit)) {
    advice = "a number has no unit and no mark between its thousands; " + advice;
  }
  throw BadValue(fmt::format("field {} is {}, which is not a number: {}", field.label(), excerpt(text), advice),
                 field.index().has_value());
}

bool is_number(std::string_view field, const KeyFlags& flags) {
  const std::string_view text = trimmed(field);
  if (flags.general_numeric) return is_float(text);
  return flags.human_numeric ? is_size(text, flags.folds_case) : NumberText::parse(text).has_value();
}

void add_strict_number_key(std::string_view field, const KeyFlags& flags, KeyWriter& key) {
  const std::string_view text = trimmed(field);
  const KeyBytes bytes(key, flags.reverse);
  bytes.add_byte(text.empty() ? 0 : 1);
  if (text.empty()) return;
  flags.numeric ? add_decimal(NumberText::parse(text).value_or(NumberText{}), bytes) : add_text_key(text, flags, key);
}

}  // namespace faro::detail
