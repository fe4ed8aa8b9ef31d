#include "columns/parse_value.hpp"

#include <cmath>

#include "base/ascii.hpp"

namespace faro::detail {
namespace {

std::optional<Int128> parse_exact(std::string_view text, const DataType& type) {
  const std::optional<NumberText> number = NumberText::parse(text);
  const std::optional<Int128> value = number ? number->scaled(type.scale) : std::nullopt;
  const auto [least, greatest] = type.range();
  return value && *value >= least && *value <= greatest ? value : std::nullopt;
}

std::optional<bool> parse_truth(std::string_view text) {
  constexpr std::array<std::string_view, 10> kWords = {"f", "t", "0", "1", "no", "yes", "n", "y", "off", "on"};
  for (std::size_t word = 0; word < kWords.size(); ++word) {
    if (equals_in_any_case(text, kWords[word])) return word % 2 == 1;
  }
  return parse_boolean(text);
}

std::optional<std::int64_t> parse_temporal(std::string_view text, const DataType& type) {
  std::optional<IsoTime> time = IsoTime::parse(text);
  if (!time || time->precision == IsoTime::kMonth) return std::nullopt;
  if (type.id == TypeId::kTime) {
    time->seconds = floor_remainder(time->seconds, kSecondsInDay);
    return time->precision == IsoTime::kDay ? std::nullopt : time->ticks(type.scale);
  }
  if (time->has_date == 0) return std::nullopt;
  return type.id == TypeId::kDate ? floor_divide(time->seconds, kSecondsInDay) : time->ticks(type.scale);
}

std::optional<double> parse_float(std::string_view text) {
  const std::optional<double> number = parse_double(text);
  if (!number || (std::isfinite(*number) && std::abs(*number) > std::numeric_limits<float>::max())) return std::nullopt;
  return static_cast<float>(*number);
}

template <class Slot, class Parsed>
bool fill_slot(const Column& column, std::size_t row, const std::optional<Parsed>& value) {
  if (value) column.as<Slot>()[row] = static_cast<Slot>(*value);
  return value.has_value();
}

/// `parse` is a quick way to read most of the texts. parse_into() reads the others.
template <class Slot, class Parse>
void parse_each(const Column& texts, Column& column, Arena& arena,
                const std::function<bool(const Column&, std::size_t)>& mend, Parse parse) {
  for (std::size_t row = 0; row < texts.size; ++row) {
    const std::string_view text = texts.as<std::string_view>()[row];
    if (fill_slot<Slot>(column, row, parse(text))) continue;
    column.as<Slot>()[row] = {};
    if (!texts.is_valid(row) || !(parse_into(text, column, row) || mend(column, row))) column.set_null(row, arena);
  }
}

}  // namespace

bool parse_into(std::string_view text, const Column& column, std::size_t row) {
  const DataType& type = *column.type;
  if (type.physical() == Physical::kString) return fill_slot<std::string_view>(column, row, std::optional(text));
  text = trimmed(text);
  switch (type.id) {
    case TypeId::kNull:
      return false;
    case TypeId::kBoolean:
      return fill_slot<std::uint8_t>(column, row, parse_truth(text));
    case TypeId::kFloat:
      return fill_slot<double>(column, row, parse_float(text));
    case TypeId::kDouble:
      return fill_slot<double>(column, row, parse_double(text));
    case TypeId::kDate:
    case TypeId::kTime:
    case TypeId::kTimestamp:
      return fill_slot<std::int64_t>(column, row, parse_temporal(text, type));
    case TypeId::kInterval: {
      const std::optional<Interval> interval = parse_interval(text);
      return interval && fill_slot<Int128>(column, row, std::optional(interval->slot()));
    }
    default:
      return type.physical() == Physical::kInt64 ? fill_slot<std::int64_t>(column, row, parse_exact(text, type))
                                                 : fill_slot<Int128>(column, row, parse_exact(text, type));
  }
}

Column parse_column(const Column& texts, const DataType& type, Arena& arena,
                    const std::function<bool(const Column&, std::size_t)>& mend) {
  Column column = Column::make(type, texts.size, arena);
  if (type.id == TypeId::kInt64) {
    parse_each<std::int64_t>(texts, column, arena, mend, [](std::string_view text) { return parse_integer(text); });
  } else if (type.id == TypeId::kDouble) {
    parse_each<double>(texts, column, arena, mend, parse_double);
  } else if (type.id == TypeId::kDate || type.id == TypeId::kTimestamp) {
    parse_each<std::int64_t>(texts, column, arena, mend,
                             [&](std::string_view text) { return parse_temporal(text, type); });
  } else {
    visit_slots(type.physical(), [&]<class Slot>(Slot) {
      parse_each<Slot>(texts, column, arena, mend, [](std::string_view) { return std::optional<Slot>(); });
    });
  }
  return column;
}

}  // namespace faro::detail
