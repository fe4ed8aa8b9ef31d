// Numbers and times as people write them, and the aggregates that `group` has for them. They need no pass to find a
// column's type, and a sum is exact in decimal.
#pragma once

#include "columns/cell.hpp"
#include "faro/record.hpp"
#include "formats/text/value_rules.hpp"
#include "jobs/decimal.hpp"
#include "table/aggregates/aggregate_function.hpp"
#include "table/operators/derived_row.hpp"

namespace faro::detail {

/// A Decimal, an IsoTime or nothing, as a struct of two integers that is never null.
struct WrittenValue {
  // Exponents that no number has.
  static constexpr std::int64_t kMissing = std::int64_t{1} << 32;
  static constexpr std::int64_t kDate = kMissing + 1;
  static constexpr std::int64_t kTimeOfDay = kMissing + 2;
  /// The least or the greatest of values that cannot be compared.
  static constexpr std::int64_t kMixed = kMissing + 3;

  /// A time's bits, or a number's digits with its sign.
  Int128 digits = 0;
  std::int64_t exponent = kMissing;

  [[nodiscard]] static const DataType& type();
  [[nodiscard]] static WrittenValue of(const std::optional<Decimal>& number);
  [[nodiscard]] static WrittenValue at(const Column& column, std::size_t row) {
    return {column.children[0].as<Int128>()[row], column.children[1].as<std::int64_t>()[row]};
  }

  [[nodiscard]] bool is_number() const { return exponent < kMissing; }
  [[nodiscard]] Decimal number() const {
    return {static_cast<Uint128>(digits < 0 ? -digits : digits), static_cast<int>(exponent), digits < 0};
  }
  [[nodiscard]] IsoTime time() const { return std::bit_cast<IsoTime>(digits); }
  void append_to(ByteWriter& out) const;
  void add_to(DerivedRow& row) const { row.add_pair(digits, exponent); }
};

template <>
[[nodiscard]] inline WrittenValue load_cell(const char*& at) {
  const auto digits = load_cell<Int128>(++at);
  return {digits, load_cell<std::int64_t>(at)};
}

/// Reads the values of records' fields. Threads may share it. Its functions throw BadRecord.
class ValueReader {
 public:
  ValueReader(bool is_json, ValueRules rules) : is_json_(is_json), rules_(std::move(rules)) {}

  /// False for an empty field, JSON's null and NaN, and what `--null` gave. In a column of numbers, `NA` and the like
  /// are no values either.
  [[nodiscard]] bool has_value(const Record& record, const Field& field, bool is_number_column) const;

  /// As DerivedRow::add_pair() of number(), which a whole number need not pass through memory for.
  [[gnu::always_inline]] void add_number(const Record& record, const Field& field, DerivedRow& row) const {
    const std::optional<std::int64_t> whole = rules_.nulls.empty() ? parse_integer(record.field(field)) : std::nullopt;
    whole ? row.add_pair(Int128{*whole}, std::int64_t{0}) : number(record, field).add_to(row);
  }
  [[nodiscard]] WrittenValue number(const Record& record, const Field& field) const {
    const std::string_view text = record.field(field);
    // A marker may look like a number, as -999 does.
    const std::optional<std::int64_t> whole = rules_.nulls.empty() ? parse_integer(text) : std::nullopt;
    return whole ? WrittenValue{*whole, 0} : any_number(field, text);
  }
  [[nodiscard]] WrittenValue number_or_time(const Record& record, const Field& field) const;

 private:
  [[nodiscard]] WrittenValue any_number(const Field& field, std::string_view text) const;

  bool is_json_;
  ValueRules rules_;
};

/// Adds bytes that are in the order of the values, or null for a missing one. Numbers come before dates and times.
void add_order(const WrittenValue& value, DerivedRow& row);

// Each of these takes and gives a WrittenValue.
[[nodiscard]] AggregateCall written_sum(const Expr& value, bool averages);
[[nodiscard]] AggregateCall written_extreme(const Expr& value, bool is_greatest);
/// The fraction is `parts / whole`. `order` is from add_order().
[[nodiscard]] AggregateCall written_percentile(const Expr& value, const Expr& order, std::uint64_t parts,
                                               std::uint64_t whole);

}  // namespace faro::detail
