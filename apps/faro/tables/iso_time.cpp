#include "tables/iso_time.hpp"

#include <bit>
#include <chrono>
#include <cstdint>

#include "ordering/ascii.hpp"

namespace faro::tool {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t kSecondsInDay = 86400;
constexpr unsigned kNanosecondsInSecond = 1'000'000'000;
constexpr unsigned kMostFractionDigits = 9;
/// Makes the seconds of every year from 0000 positive.
constexpr std::int64_t kEpochSeconds = 720'000 * kSecondsInDay;

enum Precision : unsigned { kMonth, kDay, kMinute, kSecond };
enum ZoneStyle : unsigned { kNoZone, kZulu, kHours, kHoursAndMinutes, kWithColon };

/// From the least weight to the greatest, as faro's little-endian machines lay bit-fields out.
struct TimeParts {
  unsigned precision : 2;
  unsigned fraction_digits : 4;
  unsigned has_date : 1;
  unsigned has_space : 1;
  unsigned zone_style : 3;
  unsigned is_west : 1;
  unsigned zone_minutes : 20;
  /// A leap second is the second before it, with a whole second more here.
  std::uint32_t nanoseconds;
  std::int64_t seconds;

  [[nodiscard]] std::int64_t zone_seconds() const { return (is_west != 0 ? -60 : 60) * std::int64_t{zone_minutes}; }
};

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  std::optional<TimeParts> read() {
    constexpr std::size_t kDashOffset = 4;
    parts_.has_date = rest_.size() > kDashOffset && rest_[kDashOffset] == '-';
    if (parts_.has_date != 0) read_date();
    if (parts_.has_date == 0 || (parts_.precision == kDay && !rest_.empty())) read_time();
    parts_.seconds += kEpochSeconds - parts_.zone_seconds();
    return is_good_ && rest_.empty() ? std::optional(parts_) : std::nullopt;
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
    for (; digits != 0 && is_at_digit(); --digits, rest_.remove_prefix(1))
      number = 10 * number + static_cast<unsigned>(rest_.front() - '0');
    is_good_ = is_good_ && digits == 0 && number <= most;
    return number;
  }

  void read_date() {
    const chrono::year year(static_cast<int>(take_number(4, 9999)));
    expect('-');
    const chrono::month month(take_number(2, 12));
    parts_.precision = take('-') ? kDay : kMonth;
    const chrono::year_month_day date(year, month, chrono::day(parts_.precision == kDay ? take_number(2, 31) : 1));
    is_good_ = is_good_ && date.ok();
    if (is_good_) parts_.seconds = chrono::sys_days(date).time_since_epoch().count() * kSecondsInDay;
  }

  void read_time() {
    parts_.has_space = parts_.has_date != 0 && take(' ');
    if (parts_.has_date != 0 && parts_.has_space == 0) expect('T');
    parts_.seconds += 3600 * take_number(2, 23);
    expect(':');
    parts_.seconds += 60 * take_number(2, 59);
    parts_.precision = take(':') ? kSecond : kMinute;
    if (parts_.precision == kSecond) read_seconds();
    if (take('Z')) {
      parts_.zone_style = kZulu;
    } else if (!rest_.empty()) {
      read_offset();
    }
  }

  void read_seconds() {
    const unsigned second = take_number(2, 60);
    parts_.seconds += std::min(second, 59U);
    if (second == 60) parts_.nanoseconds = kNanosecondsInSecond;
    if (!take('.')) return;
    unsigned weight = kNanosecondsInSecond;
    do {
      parts_.nanoseconds += (weight /= 10) * take_number(1, 9);
    } while (++parts_.fraction_digits < kMostFractionDigits && is_at_digit());
  }

  void read_offset() {
    parts_.is_west = take('-');
    if (parts_.is_west == 0) expect('+');
    unsigned minutes = 60 * take_number(2, 23);
    parts_.zone_style = rest_.empty() ? kHours : take(':') ? kWithColon : kHoursAndMinutes;
    if (parts_.zone_style != kHours) minutes += take_number(2, 59);
    parts_.zone_minutes = minutes & 0xFFFFU;
  }

  std::string_view rest_;
  TimeParts parts_{};
  bool is_good_ = true;
};

void print_time_of_day(const TimeParts& parts, std::int64_t seconds, Buffer& out) {
  const fmt::appender to(out);
  fmt::format_to(to, "{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
  if (parts.precision == kSecond) fmt::format_to(to, ":{:02}", seconds % 60 + parts.nanoseconds / kNanosecondsInSecond);
  if (parts.fraction_digits != 0) {
    fmt::format_to(to, ".{:09}", parts.nanoseconds % kNanosecondsInSecond);
    out.resize(out.size() - kMostFractionDigits + parts.fraction_digits);
  }
  if (parts.zone_style == kZulu) out.push_back('Z');
  if (parts.zone_style >= kHours)
    fmt::format_to(to, "{}{:02}", parts.is_west != 0 ? '-' : '+', parts.zone_minutes / 60);
  if (parts.zone_style == kWithColon) out.push_back(':');
  if (parts.zone_style > kHours) fmt::format_to(to, "{:02}", parts.zone_minutes % 60);
}

}  // namespace

std::optional<IsoTime> IsoTime::parse(std::string_view text) {
  const std::optional<TimeParts> parts = TimeReader(text).read();
  return parts ? std::optional(IsoTime{std::bit_cast<Uint128>(*parts)}) : std::nullopt;
}

bool IsoTime::has_date() const { return std::bit_cast<TimeParts>(bits).has_date != 0; }

void IsoTime::print(Buffer& out) const {
  const auto parts = std::bit_cast<TimeParts>(bits);
  const std::int64_t seconds = parts.seconds + parts.zone_seconds();
  if (parts.has_date != 0) {
    const chrono::year_month_day date{
        chrono::sys_days(chrono::days(seconds / kSecondsInDay - kEpochSeconds / kSecondsInDay))};
    fmt::format_to(fmt::appender(out), "{:04}-{:02}", static_cast<int>(date.year()),
                   static_cast<unsigned>(date.month()));
    if (parts.precision >= kDay) fmt::format_to(fmt::appender(out), "-{:02}", static_cast<unsigned>(date.day()));
    if (parts.precision < kMinute) return;
    out.push_back(parts.has_space != 0 ? ' ' : 'T');
  }
  print_time_of_day(parts, seconds % kSecondsInDay, out);
}

}  // namespace faro::tool
