#include "report/digest.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace faro::detail {
namespace {

constexpr std::size_t kMostQuantiles = 100;
constexpr std::size_t kLeastQuantiles = 5;
/// About the timeline's width in pixels, so the first merging cannot be seen.
constexpr std::uint64_t kMostTimeSlots = 1024;

/// Of the tasks of one stage that succeeded.
class Spread {
 public:
  void add(const TaskRow& task) {
    if (sizes_.empty() || task.read_bytes > largest_.read_bytes) largest_ = task;
    if (sizes_.empty() || task.run_ns > longest_.run_ns) longest_ = task;
    sizes_.push_back(task.read_bytes);
    times_.push_back(task.run_ns);
  }

  [[nodiscard]] Json finish(std::size_t most_quantiles) {
    std::ranges::sort(sizes_);
    std::ranges::sort(times_);
    const std::size_t last = sizes_.size() - 1;
    const std::size_t steps = std::min(last, most_quantiles - 1);
    Json quantiles = Json::array();
    for (std::size_t step = 0; step <= steps; ++step) quantiles.push_back(sizes_[steps == 0 ? 0 : step * last / steps]);
    return {{"sizes", quantiles},
            {"median_bytes", sizes_[last / 2]},
            {"median_ns", times_[last / 2]},
            {"largest", to_object(largest_)},
            {"longest", to_object(longest_)}};
  }

 private:
  std::vector<std::uint64_t> sizes_;
  std::vector<std::uint64_t> times_;
  TaskRow largest_;
  TaskRow longest_;
};

struct Span {
  /// The first task, with the earliest start and the sums of them all.
  TaskRow sum;
  std::uint64_t end_ns = 0;
  std::uint64_t count = 0;

  void add(const TaskRow& task) {
    end_ns = std::max(end_ns, task.start_ns + task.run_ns);
    if (count++ == 0) {
      sum = task;
      return;
    }
    sum.start_ns = std::min(sum.start_ns, task.start_ns);
    for (const auto member :
         {&TaskRow::run_ns, &TaskRow::fetch_wait_ns, &TaskRow::read_bytes, &TaskRow::written_bytes, &TaskRow::spills})
      sum.*member += task.*member;
  }

  /// In the order that page/run.js reads them. Times are in microseconds, which are shorter.
  [[nodiscard]] Json to_json() const {
    return {sum.stage,
            sum.partition,
            sum.attempt,
            sum.failed,
            sum.rank,
            sum.thread,
            count,
            sum.start_ns / 1000,
            end_ns / 1000,
            sum.run_ns / 1000,
            sum.fetch_wait_ns / 1000,
            sum.read_bytes,
            sum.written_bytes,
            sum.spills};
  }
};

/// How coarsely tasks are merged. With no time slots, they are not.
struct Grain {
  std::uint64_t time_slots = 0;
  std::uint64_t ranks = 1;

  [[nodiscard]] Grain coarser() const {
    if (time_slots == 1) return {1, 2 * ranks};
    return {time_slots == 0 ? kMostTimeSlots : time_slots / 2, 1};
  }
};

using Spans = std::map<std::array<std::uint64_t, 4>, Span>;

/// Empty if there would be more than `most_spans`.
std::optional<Spans> merge_tasks(const RunDocument& run, Grain grain, std::size_t most_spans) {
  const std::uint64_t slot_ns =
      run.summary.at("elapsed_ns").get<std::uint64_t>() / std::max<std::uint64_t>(grain.time_slots, 1) + 1;
  Spans spans;
  run.for_each_task([&](const TaskRow& task) {
    if (spans.size() > most_spans) return;
    const std::uint64_t slot =
        grain.time_slots == 0 ? spans.size() : std::min(task.start_ns / slot_ns, grain.time_slots - 1);
    spans[{task.failed != 0 ? 1U : 0U, task.stage, task.rank / grain.ranks, slot}].add(task);
  });
  return spans.size() > most_spans ? std::nullopt : std::optional(std::move(spans));
}

void add_spreads(const RunDocument& run, std::size_t all_quantiles, Json& stages) {
  std::map<std::uint64_t, Spread> spreads;
  run.for_each_task([&](const TaskRow& task) {
    if (task.failed == 0) spreads[task.stage].add(task);
  });
  for (Json& stage : stages) {
    const auto spread = spreads.find(stage.at("id").get<std::uint64_t>());
    if (spread == spreads.end()) continue;
    stage["spread"] = spread->second.finish(std::clamp(all_quantiles / stages.size(), kLeastQuantiles, kMostQuantiles));
  }
}

}  // namespace

Json digest(const RunDocument& run, std::size_t most_spans) {
  Json page = run.summary;
  add_spreads(run, most_spans, page["stages"]);

  // The coarsest grain leaves each stage a span of successes and one of failures.
  most_spans = std::max(most_spans, 2 * page["stages"].size());
  Grain grain;
  std::optional<Spans> spans;
  while (!(spans = merge_tasks(run, grain, most_spans))) grain = grain.coarser();
  page["merged"] = grain.time_slots != 0;
  page["ranks_per_span"] = grain.ranks;
  Json& rows = page["spans"] = Json::array();
  for (; !spans->empty(); spans->erase(spans->begin())) rows.push_back(spans->begin()->second.to_json());
  return page;
}

}  // namespace faro::detail
