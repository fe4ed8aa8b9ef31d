#include <fmt/format.h>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "columns/parse_value.hpp"

namespace faro::detail {
namespace {

namespace chrono = std::chrono;

constexpr unsigned kNanosInSecond = 1'000'000'000;

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  std::optional<IsoTime> read() {
    constexpr std::size_t kDashOffset = 4;
    time_.has_date = rest_.size() > kDashOffset && rest_[kDashOffset] == '-';
    if (time_.has_date != 0) read_date();
    if (time_.has_date == 0 || (time_.precision == IsoTime::kDay && !rest_.empty())) read_time();
    time_.seconds -= time_.zone_seconds();
    return is_good_ && rest_.empty() ? std::optional(time_) : std::nullopt;
  }

 private:
  bool take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char mark) { is_good_ = take(mark) && is_good_; }
  [[nodiscard]] bool is_at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  unsigned take_number(unsigned digits, unsigned most) {
    unsigned number = 0;
    unsigned greatest_digit = rest_.size() < digits ? 10 : 0;
    for (unsigned at = 0; at < digits && digits <= rest_.size(); ++at) {
      const auto digit = static_cast<unsigned>(rest_[at] - '0');
      greatest_digit = std::max(greatest_digit, digit);
      number = 10 * number + digit;
    }
    if (greatest_digit > 9 || number > most) [[unlikely]] {
      is_good_ = false;
      return 0;
    }
    rest_.remove_prefix(digits);
    return number;
  }

  void read_date() {
    const chrono::year year(static_cast<int>(take_number(4, 9999)));
    expect('-');
    const chrono::month month(take_number(2, 12));
    time_.precision = take('-') ? IsoTime::kDay : IsoTime::kMonth;
    const chrono::day day(time_.precision == IsoTime::kDay ? take_number(2, 31) : 1);
    is_good_ = is_good_ && (year / month / day).ok();
    if (is_good_) time_.seconds = days_of(year / month / day) * kSecondsInDay;
  }

  void read_time() {
    time_.has_space = time_.has_date != 0 && take(' ');
    if (time_.has_date != 0 && time_.has_space == 0) expect('T');
    time_.seconds += 3600 * take_number(2, 23);
    expect(':');
    time_.seconds += 60 * take_number(2, 59);
    time_.precision = take(':') ? IsoTime::kSecond : IsoTime::kMinute;
    if (time_.precision == IsoTime::kSecond) read_seconds();
    if (take('Z')) {
      time_.zone_style = IsoTime::kZulu;
    } else if (!rest_.empty()) {
      read_offset();
    }
  }

  void read_seconds() {
    const unsigned second = take_number(2, 60);
    time_.seconds += std::min(second, 59U);
    if (second == 60) time_.nanoseconds = kNanosInSecond;
    if (!take('.')) return;
    unsigned weight = kNanosInSecond;
    do {
      time_.nanoseconds += (weight /= 10) * take_number(1, 9);
      ++time_.fraction_digits;
    } while (weight != 1 && is_at_digit());
  }

  void read_offset() {
    time_.is_west = take('-');
    if (time_.is_west == 0) expect('+');
    unsigned minutes = 60 * take_number(2, 23);
    time_.zone_style = rest_.empty() ? IsoTime::kHours : take(':') ? IsoTime::kWithColon : IsoTime::kHoursAndMinutes;
    if (time_.zone_style != IsoTime::kHours) minutes += take_number(2, 59);
    time_.zone_minutes = minutes & 0xFFFFU;
  }

  std::string_view rest_;
  IsoTime time_{};
  bool is_good_ = true;
};

std::string time_of_day_text(const IsoTime& time, std::int64_t seconds) {
  std::string text = fmt::format("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
  if (time.precision == IsoTime::kSecond)
    text += fmt::format(":{:02}", seconds % 60 + time.nanoseconds / kNanosInSecond);
  if (time.fraction_digits != 0)
    text += fmt::format(".{:09}", time.nanoseconds % kNanosInSecond).substr(0, 1U + time.fraction_digits);
  if (time.zone_style == IsoTime::kZulu) text += 'Z';
  if (time.zone_style >= IsoTime::kHours)
    text += fmt::format("{}{:02}", time.is_west != 0 ? '-' : '+', time.zone_minutes / 60);
  if (time.zone_style == IsoTime::kWithColon) text += ':';
  if (time.zone_style > IsoTime::kHours) text += fmt::format("{:02}", time.zone_minutes % 60);
  return text;
}

/// One of a unit, by its name in the singular or the plural.
std::optional<Interval> interval_unit(std::string_view name) {
  constexpr std::int64_t kMinute = 60 * kMicrosInSecond;
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, Interval>>({{"decade", {120}},
                                                                                {"year", {12}},
                                                                                {"quarter", {3}},
                                                                                {"month", {1}},
                                                                                {"mon", {1}},
                                                                                {"week", {0, 7}},
                                                                                {"day", {0, 1}},
                                                                                {"hour", {0, 0, 60 * kMinute}},
                                                                                {"minute", {0, 0, kMinute}},
                                                                                {"min", {0, 0, kMinute}},
                                                                                {"second", {0, 0, kMicrosInSecond}},
                                                                                {"sec", {0, 0, kMicrosInSecond}},
                                                                                {"millisecond", {0, 0, 1000}},
                                                                                {"microsecond", {0, 0, 1}}});
  if (name.ends_with('s') || name.ends_with('S')) name.remove_suffix(1);
  for (const auto& [known, unit] : kUnits) {
    if (equals_in_any_case(name, known)) return unit;
  }
  return std::nullopt;
}

/// What follows the hours of `H:MM[:SS[.F]]`, in microseconds.
std::optional<Int128> take_minutes_and_seconds(std::string_view& text) {
  Int128 micros = 0;
  for (int factor = 60; factor != 0 && take_one_of(text, ":"); factor /= 60) {
    const std::optional<NumberText> part = NumberText::take_plain(text);
    if (!part || part->negative || part->whole.size() != 2) return std::nullopt;
    micros += factor * part->scaled(DataType::kMicroseconds).value_or(0);
  }
  return micros;
}

}  // namespace

[[gnu::flatten]] std::optional<IsoTime> IsoTime::parse(std::string_view text) { return TimeReader(text).read(); }

std::optional<std::int64_t> IsoTime::ticks(int scale) const {
  const auto fraction = nanoseconds / static_cast<std::uint32_t>(power_of_ten(DataType::kNanoseconds - scale));
  const Int128 count = seconds * power_of_ten(scale) + fraction;
  const auto word = static_cast<std::int64_t>(count);
  return word == count ? std::optional(word) : std::nullopt;
}

std::string IsoTime::text() const {
  const std::int64_t local = seconds + zone_seconds();
  std::string written;
  if (has_date != 0) {
    const chrono::year_month_day date = calendar_date(floor_divide(local, kSecondsInDay));
    written = fmt::format("{:04}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()));
    if (precision >= kDay) written += fmt::format("-{:02}", static_cast<unsigned>(date.day()));
    if (precision < kMinute) return written;
    written += has_space != 0 ? ' ' : 'T';
  }
  return written + time_of_day_text(*this, floor_remainder(local, kSecondsInDay));
}

std::optional<Interval> parse_interval(std::string_view text) {
  // Each is in millionths, so that what is left of a month becomes days, and of a day time.
  constexpr Int128 kOne = 1'000'000;
  Int128 months = 0;
  Int128 days = 0;
  Int128 micros = 0;
  do {
    const std::optional<NumberText> number = NumberText::take_plain(text);
    if (!number || number->whole.size() > DataType::kWordDigits) return std::nullopt;
    const Int128 count = number->scaled(DataType::kMicroseconds).value_or(0);
    if (text.starts_with(':')) {
      const std::optional<Int128> rest = take_minutes_and_seconds(text);
      if (!rest) return std::nullopt;
      micros += (3600 * count + (number->negative ? -*rest : *rest)) * kOne;
    } else {
      text = trimmed(text);
      const std::string_view name(text.begin(), std::find_if_not(text.begin(), text.end(), is_letter));
      const std::optional<Interval> unit = interval_unit(name);
      if (!unit) return std::nullopt;
      months += count * unit->months;
      days += count * unit->days;
      micros += count * unit->micros;
      text.remove_prefix(name.size());
    }
    if (std::max({months, -months, days, -days, micros, -micros}) > power_of_ten(30)) return std::nullopt;
    text = trimmed(text);
  } while (!text.empty());
  days += months % kOne * 30;
  try {
    return Interval::checked(months / kOne, days / kOne, (micros + days % kOne * kMicrosInDay) / kOne);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace faro::detail
