#include "formats/text/value_rules.hpp"

#include <array>

#include "base/ascii.hpp"

namespace faro::detail {
namespace {

/// A column of floats has -999.0 where its description says -999.
std::string_view without_last_zeros(std::string_view number, char mark) {
  if (number.find(mark) == std::string_view::npos || number.find_first_of("eE") != std::string_view::npos)
    return number;
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - (number.ends_with(mark) ? 1 : 0));
}

}  // namespace

bool ValueRules::is_missing_number(std::string_view text) const {
  constexpr std::array<std::string_view, 7> kMarkers = {"NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "\\N"};
  const std::string_view word = trimmed(text);
  if (word.empty() || is_null(text) || is_null(word)) return true;
  const char mark = has_decimal_comma ? ',' : '.';
  const auto is_same_number = [&](const std::string& null) {
    return without_last_zeros(null, mark) == without_last_zeros(word, mark);
  };
  if (std::ranges::any_of(nulls, is_same_number)) return true;
  return !is_digit(word.back()) &&
         std::ranges::any_of(kMarkers, [word](std::string_view marker) { return equals_in_any_case(word, marker); });
}

std::string_view ValueRules::swap_marks(std::string_view text, std::string& room) {
  room = text;
  for (char& byte : room) {
    if (byte == ',' || byte == '.') byte = byte == ',' ? '.' : ',';
  }
  return room;
}

}  // namespace faro::detail
