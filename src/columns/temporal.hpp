// A date counts days from 1970, and a time or a timestamp counts its type's fraction of a second.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "columns/data_type.hpp"

namespace faro::detail {

constexpr std::int64_t kSecondsInDay = 86400;
constexpr std::int64_t kMicrosInSecond = 1'000'000;
constexpr std::int64_t kMicrosInDay = kSecondsInDay * kMicrosInSecond;
/// The calendar reaches about this many days to either side of 1970, which is some 30,000 years.
constexpr std::int64_t kMostDays = 11'000'000;

template <class Integer>
[[nodiscard]] constexpr Integer floor_divide(Integer amount, Integer unit) {
  return amount / unit - (amount % unit < 0 ? 1 : 0);
}

template <class Integer>
[[nodiscard]] constexpr Integer floor_remainder(Integer amount, Integer unit) {
  return amount % unit + (amount % unit < 0 ? unit : 0);
}

[[noreturn]] void refuse_far_date(std::int64_t days);

/// Throws Error for a day beyond kMostDays.
[[nodiscard]] inline std::chrono::year_month_day calendar_date(std::int64_t days) {
  if (days < -kMostDays || days > kMostDays) refuse_far_date(days);
  return {std::chrono::sys_days(std::chrono::days(days))};
}

[[nodiscard]] inline std::int64_t days_of(std::chrono::year_month_day date) {
  return std::chrono::sys_days(date).time_since_epoch().count();
}

/// Months and days are kept apart from the time, since neither has a fixed length.
struct Interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t micros = 0;

  /// Throws Error if a part is too large.
  [[nodiscard]] static Interval checked(Int128 months, Int128 days, Int128 micros);

  /// The upper half of a slot is length(), so that slots are in the order of their intervals.
  [[nodiscard]] static Interval from_slot(Int128 slot);
  [[nodiscard]] Int128 slot() const;
  /// In microseconds, with 30 days to a month.
  [[nodiscard]] Int128 length() const { return (Int128{months} * 30 + days) * kMicrosInDay + micros; }
};

}  // namespace faro::detail
