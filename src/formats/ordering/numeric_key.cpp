// A number is one byte for its sign and its count of whole digits, then its digits at four bits each, ended by a
// zero. A negative number has every byte inverted. So the bytes order as the numbers do, at any precision.
#include "formats/ordering/numeric_key.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/ascii.hpp"

namespace faro::detail {
namespace {

constexpr std::uint8_t kZeroByte = 0x80;
constexpr std::uint8_t kNoWholeDigits = 0x81;
/// Four more bytes give the count.
constexpr std::uint8_t kManyWholeDigits = 0xFF;

struct Decimal {
  bool negative = false;
  /// Without leading zeros.
  std::string_view whole;
  /// Without trailing zeros.
  std::string_view fraction;
};

Decimal read_decimal(std::string_view text) {
  const char* at = text.begin();
  const auto take_while = [&](auto holds) {
    const char* const first = at;
    while (at != text.end() && holds(*at)) ++at;
    return std::string_view(first, at);
  };
  const auto take = [&](char byte) {
    const bool found = at != text.end() && *at == byte;
    if (found) ++at;
    return found;
  };

  Decimal number;
  take_while(is_blank);
  number.negative = take('-');
  take_while([](char byte) { return byte == '0'; });
  number.whole = take_while(is_digit);
  if (take('.')) {
    const std::string_view digits = take_while(is_digit);
    number.fraction = digits.substr(0, digits.find_last_not_of('0') + 1);
  }
  return number;
}

/// Gathers four-bit codes in a word, most significant first.
class Packer {
 public:
  Packer(KeyWriter& key, bool inverted) : key_(key), mask_(inverted ? ~std::uint64_t{0} : 0) {}

  void add_byte(std::size_t byte) {
    add_code(byte >> 4);
    add_code(byte & 0xF);
  }

  void add_digits(std::string_view digits) {
    for (const char digit : digits) add_code(static_cast<std::uint64_t>(digit) - '0' + 1);
  }

  void finish() {
    const std::uint64_t first_on_top = codes_ << 4 << 4 * (kCodesInWord - 1 - count_);
    const auto bytes = std::bit_cast<std::array<char, 8>>(__builtin_bswap64(first_on_top ^ mask_));
    key_.add_raw({bytes.data(), count_ / 2 + 1});
  }

 private:
  static constexpr std::size_t kCodesInWord = 16;

  void add_code(std::uint64_t code) {
    codes_ = codes_ << 4 | code;
    if (++count_ < kCodesInWord) return;
    key_.add(codes_ ^ mask_);
    count_ = 0;
  }

  KeyWriter& key_;
  const std::uint64_t mask_;
  std::uint64_t codes_ = 0;
  std::size_t count_ = 0;
};

}  // namespace

void add_numeric_key(std::string_view text, bool reverse, KeyWriter& key) {
  const Decimal number = read_decimal(text);
  if (number.whole.empty() && number.fraction.empty()) return key.add(kZeroByte);

  Packer packer(key, number.negative != reverse);
  const std::size_t whole_digits = number.whole.size();
  packer.add_byte(std::min<std::size_t>(kNoWholeDigits + whole_digits, kManyWholeDigits));
  if (kNoWholeDigits + whole_digits >= kManyWholeDigits) {
    for (int shift = 24; shift >= 0; shift -= 8) packer.add_byte(whole_digits >> shift & 0xFF);
  }
  packer.add_digits(number.whole);
  packer.add_digits(number.fraction);
  packer.finish();
}

}  // namespace faro::detail
