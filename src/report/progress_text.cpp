#include "report/progress_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kNameColumns = 7;
/// What the name, the count and the figures usually take, so that the bar keeps its width as they change.
constexpr std::size_t kTextColumns = 62;
constexpr std::size_t kLeastBarColumns = 8;
constexpr std::size_t kMostBarColumns = 40;

double seconds_in(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

std::string describe_rate(std::uint64_t size_bytes, Clock::duration duration) {
  const double rate = static_cast<double>(size_bytes) / std::max(seconds_in(duration), 1e-3);
  return describe_size(static_cast<std::uint64_t>(rate)) + "/s";
}

/// The input that a task read, or else the most that it moved.
std::uint64_t bytes_handled(const Metrics& task) {
  if (task.input_bytes != 0) return task.input_bytes;
  return std::max({task.local_bytes_read + task.remote_bytes_read, task.shuffle_bytes_written, task.output_bytes});
}

}  // namespace

StageTally::StageTally(std::string name, int tasks, Clock::time_point start)
    : name_(std::move(name)), start_(start), latest_finish_(start), finished_(static_cast<std::size_t>(tasks)) {}

void StageTally::add(int partition, const Metrics& metrics, Clock::time_point now) {
  const auto index = static_cast<std::size_t>(partition);
  if (finished_.at(index)) return;
  finished_[index] = true;
  ++finished_count_;
  if (metrics.resumed_tasks != 0) {
    ++resumed_count_;
    return;
  }
  size_bytes_ += bytes_handled(metrics);
  latest_finish_ = now;
}

std::optional<Clock::duration> StageTally::time_left(Clock::time_point now) const {
  const auto ran = static_cast<Clock::rep>(finished_count_ - resumed_count_);
  if (ran == 0) return std::nullopt;
  const auto unfinished = static_cast<Clock::rep>(finished_.size() - finished_count_);
  const Clock::time_point end = latest_finish_ + (latest_finish_ - start_) / ran * unfinished;
  // Once a straggler has outlasted the estimate, there is none.
  return end > now ? std::optional(end - now) : std::nullopt;
}

std::string StageTally::figures(Clock::time_point now) const {
  const Clock::duration elapsed = (is_complete() ? latest_finish_ : now) - start_;
  const std::string bytes =
      size_bytes_ == 0 ? "" : fmt::format("{}, {}, ", describe_size(size_bytes_), describe_rate(size_bytes_, elapsed));
  if (is_complete()) return fmt::format("{}took {}", bytes, describe_duration(elapsed));
  if (const auto left = time_left(now)) return fmt::format("{}{} left", bytes, describe_duration(*left));
  return fmt::format("{}{} so far", bytes, describe_duration(elapsed));
}

std::string StageTally::line(Clock::time_point now) const {
  return fmt::format("{}: {} of {} tasks, {}", name_, finished_count_, finished_.size(), figures(now));
}

std::string StageTally::bar(Clock::time_point now, std::size_t columns) const {
  const std::size_t width = std::clamp(columns - std::min(columns, kTextColumns), kLeastBarColumns, kMostBarColumns);
  const std::size_t filled = is_complete() ? width : width * finished_count_ / finished_.size();
  const std::string text = fmt::format("{:{}} [{:{}}] {}/{}  {}", name_, kNameColumns, std::string(filled, '#'), width,
                                       finished_count_, finished_.size(), figures(now));
  return text.substr(0, columns - 1);
}

std::string describe_duration(Clock::duration duration) {
  const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(duration).count();
  if (seconds < 10) return fmt::format("{:.1f} s", seconds_in(duration));
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

std::string describe_job(const Metrics& totals, Clock::duration elapsed) {
  std::string clauses;
  const auto add = [&](std::uint64_t amount, const std::string& clause) {
    if (amount != 0) clauses += (clauses.empty() ? ": " : ", ") + clause;
  };
  add(totals.input_bytes,
      fmt::format("read {} ({})", describe_size(totals.input_bytes), describe_rate(totals.input_bytes, elapsed)));
  add(totals.remote_bytes_read, fmt::format("sent {} between ranks", describe_size(totals.remote_bytes_read)));
  add(totals.disk_bytes_spilled, fmt::format("spilled {}", describe_size(totals.disk_bytes_spilled)));
  add(totals.output_bytes, fmt::format("wrote {}", describe_size(totals.output_bytes)));
  add(totals.resumed_tasks, fmt::format("took {} from the checkpoint", counted(totals.resumed_tasks, "task")));
  add(totals.recomputed_map_tasks, fmt::format("ran {} again", counted(totals.recomputed_map_tasks, "task")));
  return fmt::format("done in {}{}", describe_duration(elapsed), clauses);
}

}  // namespace faro::detail
