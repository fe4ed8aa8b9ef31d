#include "report/reporter.hpp"

namespace faro::detail {

Reporter::Reporter(Runtime& runtime, bool owns_process, Clock::time_point start)
    : runtime_(runtime),
      metrics_(start),
      progress_(owns_process && runtime.is_driver() ? ProgressDisplay::style_for(runtime.config())
                                                    : ProgressDisplay::Style::kNothing) {
  if (runtime.config().dry_run) dry_run_.emplace(runtime.facts());
  if (runtime.is_driver() && runtime.config().records_run()) metrics_.keep_details(runtime.cluster(), runtime.pool());
  runtime.set_observer(this);
}

void Reporter::input_listed(std::uint64_t stored_bytes, std::optional<std::uint64_t> decoded_bytes, bool is_spooled) {
  if (dry_run_) dry_run_->note_input(stored_bytes, decoded_bytes, is_spooled);
}

void Reporter::shuffle_planned(const ShuffleHandle& shuffle) {
  if (dry_run_) dry_run_->note_shuffle(shuffle);
}

void Reporter::stage_planned(const Stage& stage) {
  if (dry_run_ && !stage.runs_when_dry) dry_run_->end(runtime_, stage);
}

void Reporter::attempt_ended(const Stage& stage, const TaskReport& report) {
  metrics_.add(stage, report);
  if (!report.has_failed()) progress_.add(report);
}

}  // namespace faro::detail
