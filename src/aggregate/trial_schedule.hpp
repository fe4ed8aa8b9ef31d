#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace faro::detail {

/// How long a rank's map tasks of one shuffle try combining before they may give it up. A short trial tells as well as
/// a full one if keys come at random, but misses keys that come round in a long cycle. So short trials only follow a
/// full one that failed, for a gap that grows with each failure.
///
/// The gap is in records, so that small tasks spend no more on full trials than large ones. Any task thread may call;
/// a race only moves a trial.
class TrialSchedule {
 public:
  static constexpr std::int64_t kFirstGapRecords = std::int64_t{1} << 20;

  [[nodiscard]] bool is_short() const { return records_until_full_ > 0; }

  void note_failed_full_trial() {
    const std::int64_t gap = next_gap_;
    records_until_full_ = gap;
    next_gap_ = std::min(4 * gap, kLongestGapRecords);
  }

  /// For a task that had a short trial.
  void note_written(std::uint64_t records) { records_until_full_ -= static_cast<std::int64_t>(records); }

 private:
  static constexpr std::int64_t kLongestGapRecords = 16 * kFirstGapRecords;

  std::atomic<std::int64_t> records_until_full_ = 0;
  std::atomic<std::int64_t> next_gap_ = kFirstGapRecords;
};

}  // namespace faro::detail
