// The C locale's classes of bytes, whatever the process's locale is.
#pragma once

#include <algorithm>
#include <string_view>

namespace faro::tool {

/// A newline can be inside a record only where NUL ends it.
[[nodiscard]] constexpr bool is_blank(int byte) { return byte == ' ' || byte == '\t' || byte == '\n'; }
[[nodiscard]] constexpr bool is_white_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }
[[nodiscard]] constexpr bool is_digit(int byte) { return byte >= '0' && byte <= '9'; }
[[nodiscard]] constexpr int to_upper(int byte) { return byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte; }
[[nodiscard]] constexpr bool is_letter(int byte) { return to_upper(byte) >= 'A' && to_upper(byte) <= 'Z'; }
[[nodiscard]] constexpr bool is_printable(int byte) { return byte >= ' ' && byte <= '~'; }

[[nodiscard]] constexpr bool equals_in_any_case(std::string_view text, std::string_view upper_case) {
  return std::ranges::equal(text, upper_case, {}, to_upper);
}

}  // namespace faro::tool
