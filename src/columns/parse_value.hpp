// Values from their text. Each function takes the whole of its text, with no spaces around it, or else gives nothing.
#pragma once

#include <optional>
#include <string_view>

#include "columns/column.hpp"
#include "columns/temporal.hpp"

namespace faro::detail {

/// The parts of a decimal number, as it is written.
struct NumberText {
  /// Infinity is read as ten to this power, which no other number reaches.
  static constexpr int kInfiniteExponent = 2'100'000'000;

  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int exponent = 0;

  /// Takes a sign, digits, and a point and digits, off the front of `text`.
  [[nodiscard]] static std::optional<NumberText> take_plain(std::string_view& text);
  /// That, and perhaps an exponent; or `inf` or `Infinity`.
  [[nodiscard]] static std::optional<NumberText> parse(std::string_view text);

  /// The number times ten to the `scale`, with a half rounded away from zero. Empty if that has over 38 digits.
  [[nodiscard]] std::optional<Int128> scaled(int scale) const;
};

/// One to eight digits. Loads that overlap spare a loop of unpredictable length.
[[nodiscard, gnu::always_inline]] inline std::optional<std::uint32_t> parse_few_digits(std::string_view text) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const auto bytes_at = [&]<class Word>(Word, std::size_t at) {
    return std::uint64_t{load<Word>(&text[at])} << 8 * at;
  };
  std::uint64_t digits = text.size() >= 4 ? bytes_at(std::uint32_t{}, 0) | bytes_at(std::uint32_t{}, text.size() - 4)
                                          : bytes_at(std::uint8_t{}, 0) | bytes_at(std::uint8_t{}, text.size() / 2) |
                                                bytes_at(std::uint8_t{}, text.size() - 1);
  digits = (digits ^ '0' * kEachByte) << 8 * (8 - text.size());
  if (((digits | (digits + 6 * kEachByte)) & 0xF0 * kEachByte) != 0) return std::nullopt;
  // Neighbours are joined into numbers of two digits, then four, then eight.
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::uint32_t>(digits * 10000 + (digits >> 32));
}

[[nodiscard]] std::optional<std::int64_t> parse_long_integer(std::string_view text);

/// Digits, perhaps after a minus.
[[nodiscard, gnu::always_inline]] inline std::optional<std::int64_t> parse_integer(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view digits(text.data() + negative, text.size() - negative);
  if (digits.size() - 1 >= 8) return parse_long_integer(text);
  const std::optional<std::uint32_t> number = parse_few_digits(digits);
  if (!number) return std::nullopt;
  return negative ? -std::int64_t{*number} : *number;
}

/// Also `inf` and `nan`. A number that is too large for a double is none.
[[nodiscard]] std::optional<double> parse_double(std::string_view text);
/// `true` or `false`, in any case.
[[nodiscard]] std::optional<bool> parse_boolean(std::string_view text);

/// A month, a date, a time of day, or a date with a time, as ISO 8601 writes them: `2024-03`, `2024-03-01`, `09:30`,
/// `2024-03-01T09:30:00.25+02:00`. A space may stand for the `T`. It is the instant, and how that was spelt.
struct IsoTime {
  enum Precision : unsigned { kMonth, kDay, kMinute, kSecond };
  enum ZoneStyle : unsigned { kNoZone, kZulu, kHours, kHoursAndMinutes, kWithColon };

  // From the least weight to the greatest, as faro's little-endian machines lay bit-fields out. So the bits of the
  // whole are in the order of the times, and ties fall alike always.
  unsigned precision : 2;
  unsigned fraction_digits : 4;
  unsigned has_date : 1;
  unsigned has_space : 1;
  unsigned zone_style : 3;
  unsigned is_west : 1;
  unsigned zone_minutes : 20;
  /// A leap second is the second before it, with a whole second more here.
  std::uint32_t nanoseconds;
  /// From 1970 or from midnight, in UTC. A time without a zone is taken to be in UTC.
  std::int64_t seconds;

  [[nodiscard]] static std::optional<IsoTime> parse(std::string_view text);

  [[nodiscard]] std::int64_t zone_seconds() const { return (is_west != 0 ? -60 : 60) * std::int64_t{zone_minutes}; }
  /// In units of ten to the minus `scale` seconds. Empty if that passes 64 bits.
  [[nodiscard]] std::optional<std::int64_t> ticks(int scale) const;
  /// The text that was parsed.
  [[nodiscard]] std::string text() const;
};

/// Such as `1 year 2 months`, `90 days 01:30:00` or `1.5 hours`.
[[nodiscard]] std::optional<Interval> parse_interval(std::string_view text);

/// Reads `text` into a row of a column of any type but a nested one, as a cast does. False if it is no such value.
[[nodiscard]] bool parse_into(std::string_view text, const Column& column, std::size_t row);

/// The same for a whole column of text, whose nulls stay null. For a text that is no such value, it calls
/// `mend(column, row)`, which must throw, fill the slot, or return false for a null.
[[nodiscard]] Column parse_column(const Column& texts, const DataType& type, Arena& arena,
                                  const std::function<bool(const Column&, std::size_t)>& mend);

}  // namespace faro::detail
