#include "tables/cells.hpp"

#include <cstdint>
#include <cstdlib>

#include "ordering/strict_number.hpp"

namespace faro::tool {
namespace {

// The bits of a packed number's head. Above them is the size of its exponent.
constexpr std::uint64_t kPresent = 2;
constexpr std::uint64_t kNegative = 4;
constexpr std::uint64_t kNegativeExponent = 8;
constexpr std::uint64_t kHasHighWord = 16;
constexpr int kExponentShift = 5;
/// No number starts so, since it lacks kPresent.
constexpr char kTimeHead = 4;

void append_varint(std::uint64_t value, Buffer& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

}  // namespace

bool CellReader::has_value(const Record& record, const Field& field, bool is_number_column) const {
  const std::string_view text = record.field(field);
  if (is_number_column) return !rules_.is_missing_number(text);
  if (rules_.is_null(text)) return false;
  return is_json_ ? !is_json_null(record.raw_field(field)) : !text.empty();
}

std::optional<Decimal> CellReader::number(const Record& record, const Field& field) const {
  const std::string_view text = record.field(field);
  if (rules_.is_missing_number(text)) return std::nullopt;
  std::string room;
  const std::optional<Decimal> number = Decimal::parse(rules_.with_point(text, room));
  if (!number) refuse_number(field, text, rules_);
  return number;
}

void CellReader::pack_number_or_time_in(const Record& record, const Field& field, Buffer& out) const {
  const std::string_view text = record.field(field);
  const bool may_be_time = text.find_first_of("-:", 1) != std::string_view::npos && !rules_.is_missing_number(text);
  const std::optional<IsoTime> time = may_be_time ? IsoTime::parse(trimmed(text)) : std::nullopt;
  if (!time) return pack_number_in(record, field, out);
  out.push_back(kTimeHead);
  append_varint(static_cast<std::uint64_t>(time->bits), out);
  append_varint(static_cast<std::uint64_t>(time->bits >> 64), out);
}

std::optional<IsoTime> take_time(std::string_view& bytes) {
  if (bytes.front() != kTimeHead) return std::nullopt;
  bytes.remove_prefix(1);
  const std::uint64_t low = take_varint(bytes);
  return IsoTime{Uint128{take_varint(bytes)} << 64 | low};
}

void pack_number(const std::optional<Decimal>& number, Buffer& out) {
  if (!number) return append_varint(0, out);
  const auto high_word = static_cast<std::uint64_t>(number->digits >> 64);
  const std::int64_t exponent = number->exponent;
  append_varint(kPresent | (number->negative ? kNegative : 0) | (exponent < 0 ? kNegativeExponent : 0) |
                    (high_word != 0 ? kHasHighWord : 0) |
                    static_cast<std::uint64_t>(exponent < 0 ? -exponent : exponent) << kExponentShift,
                out);
  append_varint(static_cast<std::uint64_t>(number->digits), out);
  if (high_word != 0) append_varint(high_word, out);
}

std::optional<Decimal> take_number(std::string_view& bytes) {
  if (starts_with_short_number(bytes)) {
    const std::int32_t number = take_short_number(bytes);
    return Decimal{static_cast<Uint128>(std::abs(number)), 0, number < 0};
  }
  const std::uint64_t head = take_varint(bytes);
  if (head == 0) return std::nullopt;
  const auto exponent = static_cast<int>(head >> kExponentShift);
  Decimal number{take_varint(bytes), (head & kNegativeExponent) != 0 ? -exponent : exponent, (head & kNegative) != 0};
  if ((head & kHasHighWord) != 0) number.digits |= Uint128{take_varint(bytes)} << 64;
  return number;
}

}  // namespace faro::tool
