#include "columns/stored_forms.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <charconv>
#include <cmath>

#include "base/ascii.hpp"
#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kUuidTextBytes = 36;

bool follows_hyphen(std::size_t byte) { return byte >= 4 && byte <= 10 && byte % 2 == 0; }

}  // namespace

std::string_view print_uuid(std::string_view bytes, Arena& arena) {
  char* const start = arena.allocate<char>(kUuidTextBytes);
  char* at = start;
  for (std::size_t byte = 0; byte < bytes.size(); ++byte) {
    if (follows_hyphen(byte)) *at++ = '-';
    at = fmt::format_to(at, "{:02x}", static_cast<std::uint8_t>(bytes[byte]));
  }
  return {start, at};
}

std::optional<Uuid> parse_uuid(std::string_view text) {
  if (text.size() != kUuidTextBytes) return std::nullopt;
  Uuid uuid;
  const char* at = text.data();
  for (std::size_t byte = 0; byte < uuid.size(); ++byte, at += 2) {
    if (follows_hyphen(byte) && *at++ != '-') return std::nullopt;
    std::uint8_t value = 0;
    if (std::from_chars(at, at + 2, value, 16).ptr != at + 2) return std::nullopt;
    uuid[byte] = static_cast<char>(value);
  }
  return uuid;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  for (utf8proc_int32_t code = 0; !text.empty();) {
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    if (size <= 0) return false;
    text.remove_prefix(static_cast<std::size_t>(size));
  }
  return true;
}

double half_to_double(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 31  ? (fraction == 0 ? HUGE_VAL : std::nan(""))
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

std::uint16_t double_to_half(double value) {
  const int sign = std::signbit(value) ? 0x8000 : 0;
  if (!std::isfinite(value)) return static_cast<std::uint16_t>(sign | (std::isnan(value) ? 0x7E00 : 0x7C00));
  // The leading bit of a normal number adds one to its exponent's field.
  const int exponent = std::max(std::ilogb(value), -14);
  const int bits =
      ((exponent + 14) << 10) + static_cast<int>(std::nearbyint(std::ldexp(std::abs(value), 10 - exponent)));
  if (bits >= 0x7C00) fail(kBadData, "{} is too large for a float of 16 bits", value);
  return static_cast<std::uint16_t>(sign | bits);
}

}  // namespace faro::detail
