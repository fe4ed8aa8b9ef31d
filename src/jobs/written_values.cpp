#include "jobs/written_values.hpp"

#include <numeric>

#include "base/ascii.hpp"
#include "formats/ordering/strict_number.hpp"
#include "jobs/exact_sum.hpp"
#include "table/aggregates/folds.hpp"
#include "table/expressions/functions.hpp"
#include "table/operators/derived_row.hpp"

namespace faro::detail {
namespace {

/// As many as tell any two doubles apart.
constexpr int kMeanDigits = 17;

struct WrittenSum {
  using Slot = WrittenValue;
  using State = ExactSum;

  static void add(State& sum, const WrittenValue& value) {
    if (const auto word = static_cast<std::int64_t>(value.digits); value.exponent == 0 && word == value.digits)
      return sum.add(word);
    if (value.is_number()) sum.add(value.number());
  }
  static void merge(State& sum, const State& other) { sum.merge(other); }
  static void finish(const State& sum, ByteWriter& out) { WrittenValue::of(sum.total()).append_to(out); }
};

struct WrittenMean {
  using Slot = WrittenValue;

  struct State {
    ExactSum sum;
    Unaligned<std::uint64_t> count;
  };

  static void add(State& state, const WrittenValue& value) {
    WrittenSum::add(state.sum, value);
    state.count.add(value.is_number() ? 1 : 0);
  }

  static void merge(State& state, const State& other) {
    state.sum.merge(other.sum);
    state.count.add(other.count.get());
  }

  static void finish(const State& state, ByteWriter& out) {
    const std::optional<Decimal> total = state.sum.total();
    WrittenValue::of(total ? std::optional(total->divided_by(state.count.get(), kMeanDigits)) : std::nullopt)
        .append_to(out);
  }
};

struct WrittenExtreme {
  using Slot = WrittenValue;

  struct State {
    Unaligned<Int128> digits;
    Unaligned<std::int64_t> exponent;
    bool has_value;

    [[nodiscard]] WrittenValue get() const {
      return has_value ? WrittenValue{digits.get(), exponent.get()} : WrittenValue{};
    }
  };

  bool is_greatest;

  void add(State& state, WrittenValue value) const {
    if (value.exponent == WrittenValue::kMissing) return;
    if (const WrittenValue best = state.get(); state.has_value) {
      const bool are_alike = value.exponent == best.exponent;
      if (!are_alike && !(value.is_number() && best.is_number())) {
        value.exponent = WrittenValue::kMixed;
      } else if ((are_alike ? value.digits > best.digits : value.number() > best.number()) != is_greatest) {
        return;
      }
    }
    state.digits.set(value.digits);
    state.exponent.set(value.exponent);
    state.has_value = true;
  }

  void merge(State& state, const State& other) const { add(state, other.get()); }
  static void finish(const State& state, ByteWriter& out) { state.get().append_to(out); }
};

/// Between two values, it takes the exact mean of so many of each.
class WrittenPercentile final : public Collector {
 public:
  WrittenPercentile(std::uint64_t parts, std::uint64_t whole) : parts_(parts), whole_(whole) {}

  void start(std::uint64_t count) override {
    const Uint128 place = Uint128{std::max<std::uint64_t>(count, 1) - 1} * parts_;
    before_ = static_cast<std::uint64_t>(place / whole_);
    weight_ = static_cast<std::uint64_t>(place % whole_);
    seen_ = 0;
    values_ = {};
  }

  void add(std::string_view cell, std::uint64_t repeats, ByteWriter& /*out*/) override {
    const std::uint64_t first = std::exchange(seen_, seen_ + repeats);
    const char* at = cell.data();
    if (first <= before_ + 1) values_[1] = load_cell<WrittenValue>(at);
    if (first <= before_) values_[0] = values_[1];
  }

  void finish(ByteWriter& out) override {
    if (weight_ == 0) return values_[0].append_to(out);
    const std::uint64_t common = std::gcd(weight_, whole_);
    ExactSum sum = multiple(values_[0], (whole_ - weight_) / common);
    sum.merge(multiple(values_[1], weight_ / common));
    const std::optional<Decimal> total = sum.total();
    WrittenValue::of(total ? std::optional(total->divided_by(whole_ / common, Decimal::kMostDigits)) : std::nullopt)
        .append_to(out);
  }

 private:
  static ExactSum multiple(const WrittenValue& value, std::uint64_t times) {
    ExactSum sum;
    for (auto bit = std::bit_floor(times); bit != 0; bit /= 2) {
      sum.merge(ExactSum(sum));
      if ((times & bit) != 0) sum.add(value.number());
    }
    return sum;
  }

  const std::uint64_t parts_;
  const std::uint64_t whole_;
  /// The place is `before_` values and `weight_ / whole_` more into the group.
  std::uint64_t before_ = 0;
  std::uint64_t weight_ = 0;
  std::uint64_t seen_ = 0;
  std::array<WrittenValue, 2> values_;
};

Expr written_result(std::string_view function, const Expr& value) {
  return new_column(fmt::format("{}({})", function, value->name), WrittenValue::type());
}

}  // namespace

const DataType& WrittenValue::type() {
  static const DataType type =
      DataType::struct_of({{"digits", DataType::decimal(DataType::kMostDigits, 0)}, {"exponent", kBigintType}});
  return type;
}

WrittenValue WrittenValue::of(const std::optional<Decimal>& number) {
  if (!number) return {};
  return {number->negative ? -static_cast<Int128>(number->digits) : static_cast<Int128>(number->digits),
          number->exponent};
}

void WrittenValue::append_to(ByteWriter& out) const {
  out.append_bits(kPresentCell);
  append_cell(out, digits);
  append_cell(out, exponent);
}

bool ValueReader::has_value(const Record& record, const Field& field, bool is_number_column) const {
  const std::string_view text = record.field(field);
  if (is_number_column) return !rules_.is_missing_number(text);
  if (rules_.is_null(text)) return false;
  return is_json_ ? !is_json_null(record.raw_field(field)) : !text.empty();
}

WrittenValue ValueReader::any_number(const Field& field, std::string_view text) const {
  if (rules_.is_missing_number(text)) return {};
  std::string room;
  const std::optional<Decimal> number = Decimal::parse(rules_.with_point(text, room));
  if (!number) refuse_number(field, text, rules_);
  return WrittenValue::of(number);
}

WrittenValue ValueReader::number_or_time(const Record& record, const Field& field) const {
  const std::string_view text = record.field(field);
  const bool may_be_time = text.find_first_of("-:", 1) != std::string_view::npos && !rules_.is_missing_number(text);
  const std::optional<IsoTime> time = may_be_time ? IsoTime::parse(trimmed(text)) : std::nullopt;
  if (!time) return number(record, field);
  return {std::bit_cast<Int128>(*time), time->has_date != 0 ? WrittenValue::kDate : WrittenValue::kTimeOfDay};
}

void add_order(const WrittenValue& value, DerivedRow& row) {
  if (value.exponent == WrittenValue::kMissing) return row.add_null();
  ByteWriter& out = row.room_for(0);
  if (value.is_number()) {
    KeyWriter key(out, {});
    add_strict_number_key(value.number().text(), {.numeric = true}, key);
  } else {
    append_cell(out, value.exponent);
    append_cell(out, value.digits);
  }
  row.add_written();
}

AggregateCall written_sum(const Expr& value, bool averages) {
  return {written_result(averages ? "mean" : "sum", value), value,
          averages ? make_fold(WrittenMean{}) : make_fold(WrittenSum{})};
}

AggregateCall written_extreme(const Expr& value, bool is_greatest) {
  return {written_result(is_greatest ? "max" : "min", value), value, make_fold(WrittenExtreme{is_greatest})};
}

AggregateCall written_percentile(const Expr& value, const Expr& order, std::uint64_t parts, std::uint64_t whole) {
  return {written_result("percentile", value),
          value,
          nullptr,
          [=] { return std::make_unique<WrittenPercentile>(parts, whole); },
          is_not_null(order),
          {{order}}};
}

}  // namespace faro::detail
