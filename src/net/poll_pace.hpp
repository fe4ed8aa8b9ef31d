#pragma once

#include <algorithm>
#include <chrono>

#include "base/metrics.hpp"

namespace faro::detail {

/// How long an event loop sleeps between polls. Traffic comes in bursts, so it is a fraction of the silence so far.
///
/// Each poll takes a core from a task. So while every task thread is occupied, only urgent traffic ends a silence.
/// Launches and reports then wait until a task ends here, or a millisecond, which the task queued on each rank hides.
class PollPace {
 public:
  static constexpr std::chrono::microseconds kShortestSleep{20};

  void set_occupied(bool is_occupied) { is_occupied_ = is_occupied; }
  void note_activity(Clock::time_point now) { last_activity_ = now; }
  /// A message that a task or a collective step waits for.
  void note_urgent_traffic(Clock::time_point now) { last_activity_ = last_urgent_ = now; }

  [[nodiscard]] Clock::duration sleep_at(Clock::time_point now, bool has_transfers) const {
    using namespace std::chrono_literals;
    const Clock::duration silence = now - (is_occupied_ && !has_transfers ? last_urgent_ : last_activity_);
    // One poll a millisecond costs about 2% of a core.
    return std::clamp<Clock::duration>(silence / 8, kShortestSleep, now - last_activity_ < 1s ? 1ms : 4ms);
  }

 private:
  bool is_occupied_ = false;
  Clock::time_point last_activity_;
  Clock::time_point last_urgent_;
};

}  // namespace faro::detail
