#include "columns/temporal.hpp"

#include "base/errors.hpp"

namespace faro::detail {

void refuse_far_date(std::int64_t days) {
  fail(kBadData, "the date {} days from 1970 is beyond the calendar, which reaches 30,000 years", days);
}

Interval Interval::checked(Int128 months, Int128 days, Int128 micros) {
  const Interval interval{static_cast<std::int32_t>(months), static_cast<std::int32_t>(days),
                          static_cast<std::int64_t>(micros)};
  const Int128 length = interval.length();
  if (interval.months != months || interval.days != days || interval.micros != micros ||
      length != static_cast<std::int64_t>(length)) {
    fail(kBadData, "an interval of {} months, {} days and {} microseconds is too long", months, days, micros);
  }
  return interval;
}

Interval Interval::from_slot(Int128 slot) {
  Interval interval{static_cast<std::int32_t>(slot >> 32), static_cast<std::int32_t>(slot)};
  interval.micros = static_cast<std::int64_t>((slot >> 64) - interval.length());
  return interval;
}

Int128 Interval::slot() const {
  return length() << 64 | Int128{static_cast<std::uint32_t>(months)} << 32 | static_cast<std::uint32_t>(days);
}

}  // namespace faro::detail
