#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/config.hpp"
#include "report/progress_text.hpp"
#include "scheduler/stage.hpp"

namespace faro::detail {

/// Shows on standard error how the running stage is going. It has a thread of its own, so that the time moves on while
/// one long task runs. Every call is for the loop thread.
class ProgressDisplay {
 public:
  enum class Style { kNothing, kLines, kBars };

  /// What suits the driver of a program of faro's own, given where its standard error leads.
  [[nodiscard]] static Style style_for(const Config& config);

  /// A job shorter than `long_job` gets no line and no summary.
  explicit ProgressDisplay(Style style, Clock::duration long_job = std::chrono::seconds(10));
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  /// Of two stages at once, the earlier is shown until it is complete.
  void begin(StageId id, const Stage& stage);
  void end(StageId id);

  /// Ignores a task of a stage that is not shown, such as a map task that is run again.
  void add(const TaskReport& report);
  /// Ends a job that succeeded.
  void summarize(const Metrics& totals);

  /// The job is about to read standard input, or to write its result to standard output. Where progress could mix
  /// with that data, nothing more is shown.
  void yield_to_standard_input();
  void yield_to_standard_output();

 private:
  void tick();
  /// With the lock held. Returns how long to wait before the next.
  Clock::duration draw();
  void stop();

  const Clock::time_point start_ = Clock::now();
  const Clock::duration long_job_;
  /// Written only while there is no ticker.
  Style style_;
  std::thread ticker_;

  std::mutex mutex_;
  std::condition_variable stop_asked_;
  bool stopping_ = false;
  std::map<StageId, StageTally> stages_;
};

}  // namespace faro::detail
