// The values that aggregates take from a record, and the bytes that a number is shuffled as.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "cli/value_rules.hpp"
#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/decimal.hpp"
#include "tables/iso_time.hpp"

namespace faro::tool {

/// Reads the values of records. Threads may share it. Its functions throw BadRecord.
class CellReader {
 public:
  CellReader(bool is_json, ValueRules rules) : is_json_(is_json), rules_(std::move(rules)) {}

  /// False for an empty field, JSON's null and NaN, and what `--null` gave. In a column of numbers, `NA` and the like
  /// are no values either.
  [[nodiscard]] bool has_value(const Record& record, const Field& field, bool is_number_column) const;
  /// Empty if it is missing.
  [[nodiscard]] std::optional<Decimal> number(const Record& record, const Field& field) const;

  /// Packs number().
  void pack_number_in(const Record& record, const Field& field, Buffer& out) const;
  /// The same, or else an IsoTime.
  void pack_number_or_time_in(const Record& record, const Field& field, Buffer& out) const;

 private:
  bool is_json_;
  ValueRules rules_;
};

void pack_number(const std::optional<Decimal>& number, Buffer& out);
/// Takes what either way of packing wrote off the front of `bytes`.
[[nodiscard]] std::optional<Decimal> take_number(std::string_view& bytes);

/// Takes a time off the front of `bytes`, if that is what was packed there.
[[nodiscard]] std::optional<IsoTime> take_time(std::string_view& bytes);

// Most numbers in tables are whole and short. They are read and packed without becoming a Decimal: in four bytes, of
// which the first is odd, as that of no other packed number is.

/// Packs `text` if it is up to eight digits, perhaps after a minus. Returns whether it was.
[[nodiscard]] inline bool pack_short_number(std::string_view text, Buffer& out) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > 8) return false;

  // A digit in each byte, with the last in the highest. Loads that overlap spare a loop of unpredictable length.
  const auto bytes_at = [&]<class Word>(Word word, std::size_t at) {
    std::memcpy(&word, text.data() + at, sizeof word);
    return std::uint64_t{word} << 8 * at;
  };
  std::uint64_t digits = text.size() >= 4 ? bytes_at(std::uint32_t{}, 0) | bytes_at(std::uint32_t{}, text.size() - 4)
                                          : bytes_at(std::uint8_t{}, 0) | bytes_at(std::uint8_t{}, text.size() / 2) |
                                                bytes_at(std::uint8_t{}, text.size() - 1);
  digits = (digits ^ '0' * kEachByte) << 8 * (8 - text.size());
  if (((digits | (digits + 6 * kEachByte)) & 0xF0 * kEachByte) != 0) return false;
  // Neighbours are joined into numbers of two digits, then four, then eight.
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  const auto number = static_cast<std::int32_t>((digits * 10000 + (digits >> 32)) & 0xFFFFFFFF);

  const std::int32_t packed = 2 * (negative ? -number : number) + 1;
  const std::size_t size = out.size();
  out.resize(size + sizeof packed);
  std::memcpy(out.data() + size, &packed, sizeof packed);
  return true;
}

[[nodiscard]] inline bool starts_with_short_number(std::string_view bytes) { return (bytes.front() & 1) != 0; }

[[nodiscard]] inline std::int32_t take_short_number(std::string_view& bytes) {
  std::int32_t packed = 0;
  std::memcpy(&packed, bytes.data(), sizeof packed);
  bytes.remove_prefix(sizeof packed);
  return packed >> 1;
}

inline void CellReader::pack_number_in(const Record& record, const Field& field, Buffer& out) const {
  // A marker may look like a number, as -999 does.
  if (!rules_.nulls.empty() || !pack_short_number(record.field(field), out)) pack_number(number(record, field), out);
}

}  // namespace faro::tool
