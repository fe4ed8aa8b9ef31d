// Sums and differences of dates, timestamps and intervals.
#include "columns/temporal.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

constexpr RowFault kPastCalendar{"is beyond the calendar"};

/// A day that the new month lacks becomes its last.
Int128 add_months(std::int64_t days, std::int64_t months) {
  namespace chrono = std::chrono;
  const chrono::year_month_day date = calendar_date(days);
  const std::int64_t index =
      std::int64_t{static_cast<int>(date.year())} * 12 + static_cast<unsigned>(date.month()) - 1 + months;
  if (std::abs(index) > kMostDays / 31) throw RowFault{kPastCalendar};
  const chrono::year_month month(chrono::year(static_cast<int>(floor_divide<std::int64_t>(index, 12))),
                                 chrono::month(static_cast<unsigned>(floor_remainder<std::int64_t>(index, 12)) + 1));
  return days_of(month / std::min(date.day(), (month / chrono::last).day()));
}

/// Makes an argument a timestamp of microseconds or finer, and returns its type.
DataType expect_timestamp(Invocation& call, std::size_t argument) {
  const DataType& given = call.type(argument);
  DataType type = DataType::timestamp(given.is_utc, std::max(given.scale, DataType::kMicroseconds));
  call.expect(argument, type);
  return type;
}

Expr shift_by_interval(Invocation& call, int sign) {
  const bool is_time = call.type(0).id == TypeId::kTime;
  if (is_time) call.arguments[0] = cast(call.arguments[0], kTimeType);
  const DataType type = is_time ? kTimeType : expect_timestamp(call, 0);
  call.expect(1, kIntervalType);
  const auto micro = static_cast<std::int64_t>(power_of_ten(type.scale - DataType::kMicroseconds));
  return call.each_row<std::int64_t, std::int64_t, Int128>(type, [=](std::int64_t ticks, Int128 slot) {
    const Interval interval = Interval::from_slot(slot);
    const std::int64_t day = kMicrosInDay * micro;
    Int128 days = floor_divide(ticks, day);
    if (interval.months != 0) days = add_months(static_cast<std::int64_t>(days), std::int64_t{sign} * interval.months);
    Int128 moved = (days + Int128{sign} * interval.days) * day + floor_remainder(ticks, day) +
                   Int128{sign} * interval.micros * micro;
    if (is_time) moved = floor_remainder<Int128>(moved, day);
    if (moved != static_cast<std::int64_t>(moved)) throw RowFault{kPastCalendar};
    return moved;
  });
}

Expr shift_by_days(Invocation& call, int sign) {
  call.expect(1, kBigintType);
  return call.each_row<std::int64_t, std::int64_t, std::int64_t>(kDateType,
                                                                 [sign](std::int64_t date, std::int64_t days) {
                                                                   const Int128 moved = date + Int128{sign} * days;
                                                                   if (moved > kMostDays || moved < -kMostDays)
                                                                     throw RowFault{kPastCalendar};
                                                                   return moved;
                                                                 });
}

Expr subtract_instants(Invocation& call) {
  const DataType type = unify(call.arguments, call.name);
  if (type.id == TypeId::kDate)
    return call.each_row<std::int64_t, std::int64_t, std::int64_t>(kBigintType, std::minus<std::int64_t>());
  const Int128 second = power_of_ten(type.scale);
  return call.each_row<Int128, std::int64_t, std::int64_t>(
      kIntervalType, [second](std::int64_t end, std::int64_t start) {
        const Int128 micros = (Int128{end} - start) * kMicrosInSecond / second;
        return Interval::checked(0, micros / kMicrosInDay, micros % kMicrosInDay).slot();
      });
}

Expr add_intervals(Invocation& call, int sign) {
  call.expect(1, kIntervalType);
  return call.each_row<Int128, Int128, Int128>(kIntervalType, [sign](Int128 left_slot, Int128 right_slot) {
    const Interval left = Interval::from_slot(left_slot);
    const Interval right = Interval::from_slot(right_slot);
    return Interval::checked(left.months + Int128{sign} * right.months, left.days + Int128{sign} * right.days,
                             left.micros + Int128{sign} * right.micros)
        .slot();
  });
}

Expr scale_interval(Invocation& call) {
  call.expect(1, kBigintType);
  const bool divides = call.name == "/";
  return call.each_row<Int128, Int128, std::int64_t>(
      kIntervalType, [divides](Int128 slot, Int128 by) -> std::optional<Int128> {
        const auto [months, days, micros] = Interval::from_slot(slot);
        if (!divides) return Interval::checked(months * by, days * by, micros * by).slot();
        if (by == 0) return std::nullopt;
        const Int128 all_days = days + months % by * 30;
        return Interval::checked(months / by, all_days / by, (micros + all_days % by * kMicrosInDay) / by).slot();
      });
}

}  // namespace

Expr bind_time_arithmetic(Invocation& call) {
  const auto is_point = [&](std::size_t argument) {
    return call.type(argument).id >= TypeId::kDate && call.type(argument).id <= TypeId::kTimestamp;
  };
  const auto is_interval = [&](std::size_t argument) { return call.type(argument).id == TypeId::kInterval; };
  const bool commutes = call.name == "+" || call.name == "*";
  if (commutes && !is_point(0) && (is_point(1) || (is_interval(1) && !is_interval(0))))
    std::swap(call.arguments[0], call.arguments[1]);

  if (call.name != "+" && call.name != "-") {
    if (!is_interval(0)) call.refuse_types();
    return scale_interval(call);
  }
  const int sign = call.name == "+" ? 1 : -1;
  if (call.arguments[0]->is_untyped && is_interval(1)) call.expect(0, kTimestampType);
  if (is_interval(0) && !is_point(1)) return add_intervals(call, sign);
  if (sign < 0 && (is_point(1) || (is_point(0) && call.arguments[1]->is_untyped))) return subtract_instants(call);
  if (!is_point(0)) call.refuse_types();
  const bool adds_days = call.type(0).id == TypeId::kDate && call.type(1).is_exact();
  return adds_days ? shift_by_days(call, sign) : shift_by_interval(call, sign);
}

}  // namespace faro::detail
