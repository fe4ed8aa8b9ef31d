#include "formats/ordering/float_key.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <string>

#include "base/ascii.hpp"

namespace faro::detail {
namespace {

enum FloatClass { kNoNumber, kNan, kMinusNan, kMinusInfinity, kNegative, kZero, kPositive, kInfinity };

struct Float {
  long double value = 0;
  /// Zero if there is no number.
  std::size_t size_bytes = 0;
};

Float read_terminated(const char* text) {
  char* end = nullptr;
  const long double value = std::strtold(text, &end);
  return {value, static_cast<std::size_t>(end - text)};
}

/// strtold needs a NUL, so the bytes that could belong to a number are copied.
Float read_float(std::string_view text) {
  const auto may_belong = [](char byte) {
    return is_digit(byte) || is_letter(byte) || byte == '.' || byte == '-' || byte == '+';
  };
  const char* const first = std::find_if_not(text.begin(), text.end(), is_white_space);
  const std::string_view word(first, std::find_if_not(first, text.end(), may_belong));
  std::array<char, 64> copy{};
  if (word.size() >= copy.size()) return read_terminated(std::string(word).c_str());
  word.copy(copy.data(), word.size());
  return read_terminated(copy.data());
}

FloatClass float_class_of(const Float& number) {
  if (number.size_bytes == 0) return kNoNumber;
  const bool negative = std::signbit(number.value);
  if (std::isnan(number.value)) return negative ? kMinusNan : kNan;
  if (std::isinf(number.value)) return negative ? kMinusInfinity : kInfinity;
  if (number.value == 0) return kZero;
  return negative ? kNegative : kPositive;
}

void add_magnitude(long double magnitude, KeyBytes key) {
  constexpr int kExponentBias = 1 << 15;
  int exponent = 0;
  long double fraction = std::frexp(magnitude, &exponent);
  key.add(static_cast<std::uint16_t>(exponent + kExponentBias));
  for (int bits = 0; bits < std::numeric_limits<long double>::digits; bits += 64) {
    fraction *= 0x1p64L;
    const auto whole = static_cast<std::uint64_t>(fraction);
    key.add(whole);
    fraction -= whole;
  }
}

}  // namespace

void add_float_key(std::string_view text, KeyBytes key) {
  const Float number = read_float(text);
  const FloatClass kind = float_class_of(number);
  key.add_byte(kind);
  if (kind == kNegative || kind == kPositive)
    add_magnitude(std::fabs(number.value), key.inverted_if(kind == kNegative));
}

bool is_float(std::string_view text) { return !text.empty() && read_float(text).size_bytes == text.size(); }

}  // namespace faro::detail
