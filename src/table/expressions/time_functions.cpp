// The parts of dates and times, and their formats. All of it is in UTC.
#include <fmt/ranges.h>

#include <clocale>
#include <cmath>
#include <ctime>

#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "columns/temporal.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

/// An instant, in the terms that its parts are taken from.
struct Moment {
  std::int64_t days;
  std::int64_t micros;

  explicit Moment(std::int64_t timestamp)
      : days(floor_divide(timestamp, kMicrosInDay)), micros(floor_remainder(timestamp, kMicrosInDay)) {}

  [[nodiscard]] std::int64_t year() const { return static_cast<int>(calendar_date(days).year()); }
  [[nodiscard]] std::int64_t month() const { return static_cast<unsigned>(calendar_date(days).month()); }
  [[nodiscard]] std::int64_t day() const { return static_cast<unsigned>(calendar_date(days).day()); }
  /// From 0 on a Monday. The first day of 1970 was a Thursday.
  [[nodiscard]] std::int64_t weekday() const { return floor_remainder<std::int64_t>(days + 3, 7); }
  /// ISO 8601 gives a week to the year that has its Thursday.
  [[nodiscard]] Moment thursday() const { return Moment((days - weekday() + 3) * kMicrosInDay); }
  [[nodiscard]] std::int64_t days_into_year() const { return days - first_day(year(), 1); }

  [[nodiscard]] static std::int64_t first_day(std::int64_t year, std::int64_t month) {
    return days_of(std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / 1);
  }
};

constexpr std::int64_t kMicrosInMinute = 60 * kMicrosInSecond;
constexpr std::int64_t kMicrosInHour = 60 * kMicrosInMinute;

struct DatePart {
  std::string_view name;
  std::int64_t (*of)(Moment);
  /// The length of the unit: one of the two, or neither if the part is no unit.
  int months = 0;
  std::int64_t micros = 0;
};

constexpr auto kDateParts = std::to_array<DatePart>({
    {"decade", [](Moment at) { return at.year() / 10; }, 120},
    {"year", [](Moment at) { return at.year(); }, 12},
    {"quarter", [](Moment at) { return (at.month() + 2) / 3; }, 3},
    {"month", [](Moment at) { return at.month(); }, 1},
    {"week", [](Moment at) { return at.thursday().days_into_year() / 7 + 1; }, 0, 7 * kMicrosInDay},
    {"day", [](Moment at) { return at.day(); }, 0, kMicrosInDay},
    {"hour", [](Moment at) { return at.micros / kMicrosInHour; }, 0, kMicrosInHour},
    {"minute", [](Moment at) { return at.micros / kMicrosInMinute % 60; }, 0, kMicrosInMinute},
    {"second", [](Moment at) { return at.micros / kMicrosInSecond % 60; }, 0, kMicrosInSecond},
    {"millisecond", [](Moment at) { return at.micros % kMicrosInMinute / 1000; }, 0, 1000},
    {"microsecond", [](Moment at) { return at.micros % kMicrosInMinute; }, 0, 1},
    {"dow", [](Moment at) { return (at.weekday() + 1) % 7; }},
    {"dayofweek", [](Moment at) { return (at.weekday() + 1) % 7; }},
    {"isodow", [](Moment at) { return at.weekday() + 1; }},
    {"doy", [](Moment at) { return at.days_into_year() + 1; }},
    {"dayofyear", [](Moment at) { return at.days_into_year() + 1; }},
    {"isoyear", [](Moment at) { return at.thursday().year(); }},
    {"epoch", nullptr},
});

const DatePart& part_named(std::string_view name, bool needs_unit) {
  const std::string_view singular = name.substr(0, name.size() - (name.ends_with('s') ? 1 : 0));
  std::vector<std::string_view> known;
  for (const DatePart& part : kDateParts) {
    if (needs_unit && part.months == 0 && part.micros == 0) continue;
    if (equals_in_any_case(singular, part.name)) return part;
    known.push_back(part.name);
  }
  fail(kBadUsage, "{} is none of {}", excerpt(name), fmt::join(known, ", "));
}

/// Takes the first argument, which names a part.
const DatePart& take_part(Invocation& call, bool needs_unit) {
  std::rotate(call.arguments.begin(), call.arguments.begin() + 1, call.arguments.end());
  return part_named(call.take_constant_text("part"), needs_unit);
}

/// Makes an argument a timestamp of microseconds, and returns its type.
DataType expect_moment(Invocation& call, std::size_t argument) {
  DataType type = DataType::timestamp(call.type(argument).is_utc);
  if (call.type(argument).id == TypeId::kTimestamp) call.arguments[argument] = cast(call.arguments[argument], type);
  call.expect(argument, type);
  return type;
}

Expr extract_from_interval(Invocation& call, const DatePart& part) {
  if (part.of == nullptr) {
    // A whole year counts as 365 days and a quarter.
    return call.each_row<double, Int128>(kDoubleType, [](Int128 slot) {
      const Interval interval = Interval::from_slot(slot);
      return exact_to_double(interval.length() + Int128{interval.months / 12} * 21 * kMicrosInDay / 4, 6);
    });
  }
  if (part.months == 0 && part.micros == 0) fail(kBadUsage, "an interval has no {}", part.name);
  return call.each_row<std::int64_t, Int128>(kBigintType, [&part](Int128 slot) -> std::int64_t {
    const auto [months, days, micros] = Interval::from_slot(slot);
    if (part.months != 0) return part.months < 12 ? months % 12 / part.months : months / part.months;
    if (part.micros >= kMicrosInDay) return days / (part.micros / kMicrosInDay);
    if (part.micros == kMicrosInHour) return micros / kMicrosInHour;
    return micros % (part.micros == kMicrosInMinute ? kMicrosInHour : kMicrosInMinute) / part.micros;
  });
}

Expr extract(Invocation& call, const DatePart& part) {
  if (call.type(0).id == TypeId::kInterval) return extract_from_interval(call, part);
  if (call.type(0).id == TypeId::kTime) {
    if (part.of != nullptr && (part.micros == 0 || part.micros >= kMicrosInDay))
      fail(kBadUsage, "a time of day has no {}", part.name);
    call.arguments[0] = cast(call.arguments[0], kTimeType);
  } else {
    expect_moment(call, 0);
  }
  if (part.of == nullptr)
    return call.each_row<double, std::int64_t>(kDoubleType, [](std::int64_t at) { return exact_to_double(at, 6); });
  return call.each_row<std::int64_t, std::int64_t>(kBigintType,
                                                   [&part](std::int64_t at) { return part.of(Moment(at)); });
}

/// How many whole units lie between a fixed start and a timestamp. Weeks start on a Monday.
std::int64_t units_before(const DatePart& unit, std::int64_t timestamp) {
  const Moment at(timestamp);
  if (unit.months != 0) return floor_divide<std::int64_t>(at.year() * 12 + at.month() - 1, unit.months);
  return unit.micros > kMicrosInDay ? floor_divide<std::int64_t>(at.days + 3, 7) : floor_divide(timestamp, unit.micros);
}

Expr bind_date_trunc(Invocation& call) {
  const DatePart& unit = take_part(call, true);
  return call.each_row<std::int64_t, std::int64_t>(expect_moment(call, 0), [&unit](std::int64_t timestamp) {
    const std::int64_t units = units_before(unit, timestamp);
    if (unit.months == 0) return units * unit.micros - (unit.micros > kMicrosInDay ? 3 * kMicrosInDay : 0);
    const std::int64_t months = units * unit.months;
    return Moment::first_day(floor_divide<std::int64_t>(months, 12), floor_remainder<std::int64_t>(months, 12) + 1) *
           kMicrosInDay;
  });
}

Expr bind_date_diff(Invocation& call) {
  const DatePart& unit = take_part(call, true);
  expect_moment(call, 0);
  expect_moment(call, 1);
  return call.each_row<std::int64_t, std::int64_t, std::int64_t>(
      kBigintType, [&unit](std::int64_t start, std::int64_t end) {
        if (unit.micros > kMicrosInDay) return (Moment(end).days - Moment(start).days) / 7;
        std::int64_t count = 0;
        if (__builtin_sub_overflow(units_before(unit, end), units_before(unit, start), &count))
          throw RowFault{"overflows bigint"};
        return count;
      });
}

Expr bind_make_date(Invocation& call) {
  for (std::size_t argument = 0; argument < 3; ++argument) call.expect(argument, kBigintType);
  using Number = std::int64_t;
  return call.each_row<Number, Number, Number, Number>(kDateType, [](Number year, Number month, Number day) {
    const bool is_near = year >= 0 && year <= 9999 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
    const auto date = std::chrono::year(static_cast<int>(year)) / static_cast<int>(month) / static_cast<int>(day);
    if (!is_near || !date.ok()) throw RowFault{"is no date"};
    return days_of(date);
  });
}

Expr bind_to_timestamp(Invocation& call) {
  call.expect(0, kDoubleType);
  return call.each_row<std::int64_t, double>(DataType::timestamp(true), [](double seconds) {
    if (!(std::abs(seconds) < kMostDays * kSecondsInDay)) throw RowFault{"is beyond the calendar: it takes seconds"};
    return std::llround(seconds * kMicrosInSecond);
  });
}

/// The names of months and days are English, whatever the process's locale is.
locale_t c_locale() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

/// A format of strftime(3), cut where it has a fraction of a second, which that lacks: `%f` of six digits, `%g` of
/// three.
struct TimeFormat {
  struct Piece {
    std::string text;
    int fraction_digits = 0;
  };

  std::vector<Piece> pieces{1};
  bool has_zone = false;

  explicit TimeFormat(std::string_view format) {
    constexpr std::string_view kLetters = "aAbBdeFGhHIjmMpSTuUVwWyYzZ%";
    for (std::string_view rest = format; !rest.empty();) {
      const char* const start = rest.data();
      if (!take_one_of(rest, "%")) {
        rest.remove_prefix(1);
      } else if (take_one_of(rest, "fg")) {
        pieces.back().fraction_digits = start[1] == 'f' ? DataType::kMicroseconds : DataType::kMilliseconds;
        pieces.emplace_back();
        continue;
      } else if (take_one_of(rest, "-"); !take_one_of(rest, kLetters)) {
        fail(kBadUsage, "the format {} has a % that is followed by none of f, g and {}", excerpt(format), kLetters);
      }
      has_zone = has_zone || (*start == '%' && rest.data()[-1] == 'z');
      pieces.back().text.append(start, rest.data());
    }
  }
};

std::string_view format_time(const TimeFormat& format, std::int64_t timestamp, std::size_t room, Arena& arena) {
  const Moment at(timestamp);
  const auto seconds = static_cast<int>(at.micros / kMicrosInSecond);
  const std::tm parts{.tm_sec = seconds % 60,
                      .tm_min = seconds / 60 % 60,
                      .tm_hour = seconds / 3600,
                      .tm_mday = static_cast<int>(at.day()),
                      .tm_mon = static_cast<int>(at.month() - 1),
                      .tm_year = static_cast<int>(at.year() - 1900),
                      .tm_wday = static_cast<int>((at.weekday() + 1) % 7),
                      .tm_yday = static_cast<int>(at.days_into_year()),
                      .tm_zone = "UTC"};
  char* const start = arena.allocate<char>(room);
  char* end = start;
  for (const auto& [text, digits] : format.pieces) {
    end += strftime_l(end, room - static_cast<std::size_t>(end - start), text.c_str(), &parts, c_locale());
    if (digits != 0)
      end = fmt::format_to(end, "{:06}", at.micros % kMicrosInSecond) - (DataType::kMicroseconds - digits);
  }
  return arena.end_text(start, end);
}

Expr bind_strftime(Invocation& call) {
  if (call.arguments[0]->is_untyped && !call.arguments[1]->is_untyped) std::swap(call.arguments[0], call.arguments[1]);
  const std::string text = call.take_constant_text("format");
  expect_moment(call, 0);
  // No two bytes of a format make more than sixteen.
  return call.each_row<std::string_view, std::int64_t>(
      kTextType, [format = TimeFormat(text), room = 8 * text.size() + 1](std::int64_t timestamp, Arena& arena) {
        return format_time(format, timestamp, room, arena);
      });
}

std::optional<std::int64_t> scan_time(const TimeFormat& format, std::string_view given) {
  const std::string text(trimmed(given));
  std::tm parts{.tm_mday = 1};
  std::int64_t micros = 0;
  const char* at = text.c_str();
  for (const auto& [piece, digits] : format.pieces) {
    at = strptime_l(at, piece.c_str(), &parts, c_locale());
    if (at == nullptr || (digits != 0 && !is_digit(*at))) return std::nullopt;
    for (std::int64_t weight = kMicrosInSecond; digits != 0 && is_digit(*at); ++at)
      micros += (*at - '0') * (weight /= 10);
  }
  const auto date = std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (at != text.data() + text.size() || !date.ok()) return std::nullopt;
  const std::int64_t seconds = parts.tm_hour * 3600 + parts.tm_min * 60 + parts.tm_sec - parts.tm_gmtoff;
  return days_of(date) * kMicrosInDay + seconds * kMicrosInSecond + micros;
}

template <OnFailure Failure>
Expr bind_strptime(Invocation& call) {
  const std::string text = call.take_constant_text("format");
  const TimeFormat format(text);
  // A column such as 20240131 has been taken for numbers.
  if (call.type(0).is_integer()) call.arguments[0] = cast(call.arguments[0], kTextType);
  call.expect(0, kTextType);
  return call.each_row<std::int64_t, std::string_view>(
      DataType::timestamp(format.has_zone), [=](std::string_view given) {
        const std::optional<std::int64_t> timestamp = scan_time(format, given);
        if (!timestamp && Failure == OnFailure::kThrow) {
          fail(kBadData, "{} does not have the format {}; try_strptime gives null for such a value", excerpt(given),
               excerpt(text));
        }
        return timestamp;
      });
}

}  // namespace

ScalarFunctions time_functions() {
  return {{"extract date_part", 2, 2, [](Invocation& call) { return extract(call, take_part(call, false)); }},
          {"year quarter month week day hour minute second dayofweek dayofyear isodow epoch", 1, 1,
           [](Invocation& call) { return extract(call, part_named(call.name, false)); }},
          {"date_trunc", 2, 2, bind_date_trunc},
          {"date_diff datediff", 3, 3, bind_date_diff},
          {"date", 1, 1, [](Invocation& call) { return cast(call.arguments[0], kDateType); }},
          {"make_date", 3, 3, bind_make_date},
          {"to_timestamp", 1, 1, bind_to_timestamp},
          {"strftime", 2, 2, bind_strftime},
          {"strptime", 2, 2, bind_strptime<OnFailure::kThrow>},
          {"try_strptime", 2, 2, bind_strptime<OnFailure::kNull>}};
}

}  // namespace faro::detail
