#include "formats/ordering/text_key.hpp"

#include <algorithm>
#include <array>

#include "formats/ordering/float_key.hpp"
#include "formats/ordering/numeric_key.hpp"
#include "formats/ordering/version_key.hpp"

namespace faro::detail {
namespace {

FilteredText after_blanks(FilteredText text) {
  while (is_blank(text.peek())) text.take();
  return text;
}

/// From 1, or 0 if the text starts with no month's name.
int month_of(FilteredText text) {
  constexpr std::array<std::string_view, 12> kMonths = {"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                                        "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};
  std::array<char, 3> name{};
  for (char& letter : name) letter = text.empty() ? '\0' : static_cast<char>(to_upper(text.take()));
  const auto* const month = std::find(kMonths.begin(), kMonths.end(), std::string_view(name.data(), name.size()));
  return month == kMonths.end() ? 0 : static_cast<int>(month - kMonths.begin()) + 1;
}

/// 1 for K, 2 for M and so on, with the number's sign. Zero has no unit, whatever follows it.
int signed_unit_of(FilteredText text) {
  bool is_zero = true;
  const auto take_digits = [&] {
    while (is_digit(text.peek())) is_zero = text.take() == '0' && is_zero;
  };
  const int sign = text.take_if('-') ? -1 : 1;
  take_digits();
  if (text.take_if('.')) take_digits();
  const std::size_t unit = kUnitLetters.find(text.peek() == 'k' ? 'K' : static_cast<char>(text.peek()));
  return is_zero || unit == std::string_view::npos ? 0 : sign * static_cast<int>(unit + 1);
}

/// A zero ends the text, so the bytes 0 and 1 inside it are written as 1 1 and 1 2.
void add_filtered(FilteredText text, KeyBytes key) {
  while (!text.empty()) {
    const int byte = text.take();
    if (byte <= 1) key.add_byte(1);
    key.add_byte(byte <= 1 ? byte + 1 : byte);
  }
  key.add_byte(0);
}

}  // namespace

void add_text_key(std::string_view text, const KeyFlags& flags, KeyWriter& key) {
  if (flags.numeric) return add_numeric_key(text, flags.reverse, key);
  if (flags.compares_bytes()) return flags.reverse ? key.add(descending(text)) : key.add(text);

  const KeyBytes bytes(key, flags.reverse);
  const FilteredText filtered(text, flags);
  if (flags.general_numeric) return add_float_key(text, bytes);
  if (flags.month) return bytes.add_byte(month_of(after_blanks(filtered)));
  if (flags.version) return add_version_key(filtered, bytes);
  if (!flags.human_numeric) return add_filtered(filtered, bytes);
  bytes.add_byte(static_cast<int>(kUnitLetters.size()) + signed_unit_of(after_blanks(filtered)));
  add_numeric_key(text, flags.reverse, key);
}

}  // namespace faro::detail
