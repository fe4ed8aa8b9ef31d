#pragma once

#include <optional>

#include "report/dry_run.hpp"
#include "report/progress_display.hpp"
#include "report/run_metrics.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// Passes a runtime's events to the progress display, the metrics and the dry run. It is the runtime's observer for as
/// long as it lives, and must not outlive it.
class Reporter final : public Observer {
 public:
  /// Progress is shown only if the process is faro's own.
  Reporter(Runtime& runtime, bool owns_process, Clock::time_point start);
  Reporter(const Reporter&) = delete;
  Reporter& operator=(const Reporter&) = delete;
  ~Reporter() override { runtime_.set_observer(nullptr); }

  /// On the driver.
  [[nodiscard]] const RunMetrics& metrics() const { return metrics_; }
  /// Ends a job that succeeded.
  void summarize() { progress_.summarize(runtime_.totals()); }

 private:
  void input_listed(std::uint64_t stored_bytes, std::optional<std::uint64_t> decoded_bytes, bool is_spooled) override;
  void input_measured(const std::string& name, std::uint64_t size_bytes) override {
    metrics_.add_input(name, size_bytes);
  }
  void shuffle_planned(const ShuffleHandle& shuffle) override;
  void standard_input_used() override { progress_.yield_to_standard_input(); }
  void standard_output_used() override { progress_.yield_to_standard_output(); }
  void stage_planned(const Stage& stage) override;
  void stage_started(NumberedStage stage) override { progress_.begin(stage.id, *stage.stage); }
  void stage_ended(StageId stage) override { progress_.end(stage); }
  void attempt_ended(const Stage& stage, const TaskReport& report) override;
  void action_ended(const std::vector<std::uint64_t>& peaks) override { metrics_.set_peak_resident_bytes(peaks); }

  Runtime& runtime_;
  RunMetrics metrics_;
  ProgressDisplay progress_;
  std::optional<DryRun> dry_run_;
};

}  // namespace faro::detail
