// The C locale's classes of bytes, whatever the process's locale is.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace faro::detail {

/// A newline can be inside a record only where NUL ends it.
[[nodiscard]] constexpr bool is_blank(int byte) { return byte == ' ' || byte == '\t' || byte == '\n'; }
[[nodiscard]] constexpr bool is_white_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
[[nodiscard]] constexpr bool is_digit(int byte) { return byte >= '0' && byte <= '9'; }
[[nodiscard]] constexpr int to_upper(int byte) { return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte; }
[[nodiscard]] constexpr bool is_letter(int byte) { return to_upper(byte) >= 'A' && to_upper(byte) <= 'Z'; }
[[nodiscard]] constexpr bool is_printable(int byte) { return byte >= ' ' && byte <= '~'; }

[[nodiscard]] constexpr bool is_ascii(std::string_view text) {
  char high_bits = 0;
  for (const char byte : text) high_bits = static_cast<char>(high_bits | byte);
  return (high_bits & 0x80) == 0;
}

[[nodiscard]] constexpr bool equals_in_any_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, to_upper, to_upper);
}

[[nodiscard]] inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) byte = byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte - 'A' + 'a') : byte;
  return lower;
}

/// Without white space at either end.
[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_white_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_white_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Takes the first byte off `text` if it is one of `bytes`.
constexpr bool take_one_of(std::string_view& text, std::string_view bytes) {
  const bool found = !text.empty() && std::find(bytes.begin(), bytes.end(), text.front()) != bytes.end();
  if (found) text.remove_prefix(1);
  return found;
}

/// Whether a byte of UTF-8 is any but its character's first.
[[nodiscard]] constexpr bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

}  // namespace faro::detail
