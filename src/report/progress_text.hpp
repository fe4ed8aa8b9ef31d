// The words and bars that tell a user how a job is going.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/metrics.hpp"

namespace faro::detail {

/// How far one stage has come.
class StageTally {
 public:
  StageTally(std::string name, int tasks, Clock::time_point start);

  /// A task that is run again counts once.
  void add(int partition, const Metrics& metrics, Clock::time_point now);

  [[nodiscard]] bool is_complete() const { return finished_count_ == finished_.size(); }
  [[nodiscard]] Clock::time_point start() const { return start_; }

  /// For a log: "map: 12 of 48 tasks, 1.2 GiB, 310.0 MiB/s, 12 s left".
  [[nodiscard]] std::string line(Clock::time_point now) const;
  /// For a terminal. It is narrower than `columns`, so that it never wraps.
  [[nodiscard]] std::string bar(Clock::time_point now, std::size_t columns) const;

 private:
  [[nodiscard]] std::string figures(Clock::time_point now) const;
  [[nodiscard]] std::optional<Clock::duration> time_left(Clock::time_point now) const;

  std::string name_;
  Clock::time_point start_;
  Clock::time_point latest_finish_;
  std::vector<bool> finished_;
  std::size_t finished_count_ = 0;
  /// Tasks that came from a checkpoint say nothing of how fast the others run.
  std::size_t resumed_count_ = 0;
  std::uint64_t size_bytes_ = 0;
};

/// "0.4 s", "12 s", "3 min 20 s", "2 h 5 min".
[[nodiscard]] std::string describe_duration(Clock::duration duration);

/// What a job did, in one line.
[[nodiscard]] std::string describe_job(const Metrics& totals, Clock::duration elapsed);

}  // namespace faro::detail
