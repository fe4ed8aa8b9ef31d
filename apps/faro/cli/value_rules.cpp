#include "cli/value_rules.hpp"

#include <array>

#include "ordering/ascii.hpp"

namespace faro::tool {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_white_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_white_space(text.back())) text.remove_suffix(1);
  return text;
}

bool ValueRules::is_missing_number(std::string_view text) const {
  constexpr std::array<std::string_view, 7> kMarkers = {"NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "\\N"};
  const std::string_view word = trimmed(text);
  if (word.empty() || is_null(text) || is_null(word)) return true;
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

}  // namespace faro::tool
