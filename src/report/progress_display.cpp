#include "report/progress_display.hpp"

#include <algorithm>

#include "base/terminal.hpp"

namespace faro::detail {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration kRedrawInterval = 200ms;
/// The bar of a shorter stage is erased, or a loop of them would fill the screen.
constexpr Clock::duration kLeastKeptStage = 500ms;
/// Lines thin out as a job goes on, to one in two minutes.
constexpr int kAgePerLineInterval = 4;
constexpr Clock::duration kLongestLineInterval = 2min;

}  // namespace

ProgressDisplay::Style ProgressDisplay::style_for(const Config& config) {
  if (config.log_level == LogLevel::kError || config.dry_run) return Style::kNothing;
  return has_status_line() ? Style::kBars : Style::kLines;
}

ProgressDisplay::ProgressDisplay(Style style, Clock::duration long_job) : long_job_(long_job), style_(style) {
  if (style != Style::kNothing) ticker_ = std::thread([this] { tick(); });
}

ProgressDisplay::~ProgressDisplay() { stop(); }

void ProgressDisplay::begin(StageId id, const Stage& stage) {
  if (style_ == Style::kNothing) return;
  const std::lock_guard lock(mutex_);
  stages_.try_emplace(id, stage.name, stage.tasks, Clock::now());
}

void ProgressDisplay::add(const TaskReport& report) {
  const std::lock_guard lock(mutex_);
  const auto stage = stages_.find(report.id.stage);
  if (stage != stages_.end()) stage->second.add(report.id.partition, report.metrics, Clock::now());
}

void ProgressDisplay::end(StageId id) {
  const std::lock_guard lock(mutex_);
  const auto ended = stages_.extract(id);
  if (ended.empty() || style_ != Style::kBars) return;
  show_status_line("");
  const Clock::time_point now = Clock::now();
  // A follower ends first, and the bar of the stage that it followed stands for both.
  if (stages_.empty() && now - ended.mapped().start() >= kLeastKeptStage && is_in_foreground()) {
    write_error_line(ended.mapped().bar(now, terminal_columns()));
  }
}

void ProgressDisplay::tick() {
  std::unique_lock lock(mutex_);
  Clock::duration wait = style_ == Style::kBars ? kLeastKeptStage : long_job_;
  while (!stop_asked_.wait_for(lock, wait, [this] { return stopping_; })) wait = draw();
}

Clock::duration ProgressDisplay::draw() {
  if (stages_.empty()) return kRedrawInterval;
  const auto unfinished = std::ranges::find_if(stages_, [](const auto& stage) { return !stage.second.is_complete(); });
  const auto& [id, stage] = unfinished != stages_.end() ? *unfinished : *stages_.begin();
  const Clock::time_point now = Clock::now();
  if (style_ == Style::kBars) {
    if (is_in_foreground()) show_status_line(stage.bar(now, terminal_columns()));
    return kRedrawInterval;
  }
  write_error_line(fmt::format("faro: after {}, stage {}, {}", describe_duration(now - start_), id, stage.line(now)));
  return std::max(long_job_, std::min((now - start_) / kAgePerLineInterval, kLongestLineInterval));
}

void ProgressDisplay::summarize(const Metrics& totals) {
  const Clock::duration elapsed = Clock::now() - start_;
  const bool is_wanted = style_ != Style::kNothing && elapsed >= long_job_;
  stop();
  if (is_wanted) write_error_line("faro: " + describe_job(totals, elapsed));
}

void ProgressDisplay::yield_to_standard_input() {
  if (is_input_typed()) stop();
}

void ProgressDisplay::yield_to_standard_output() {
  if (may_output_meet_errors()) stop();
}

void ProgressDisplay::stop() {
  if (style_ == Style::kNothing) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_asked_.notify_one();
  ticker_.join();
  show_status_line("");
  style_ = Style::kNothing;
}

}  // namespace faro::detail
