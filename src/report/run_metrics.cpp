#include "report/run_metrics.hpp"

#include <algorithm>

#include "base/fetch_tally.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostStages = 1000;
constexpr std::size_t kMostInputs = 100;
/// At the least cap, this is room for some 150,000 tasks.
constexpr std::size_t kPoolBytesPerLogByte = 6;

TaskRow row_of(const TaskReport& report) {
  const Metrics& metrics = report.metrics;
  return {.stage = static_cast<std::uint64_t>(report.id.stage),
          .partition = static_cast<std::uint64_t>(report.id.partition),
          .attempt = static_cast<std::uint64_t>(report.id.attempt),
          .failed = report.has_failed() ? 1U : 0U,
          .rank = static_cast<std::uint64_t>(report.rank),
          .thread = static_cast<std::uint64_t>(report.profile.thread),
          .start_ns = report.profile.start_ns,
          .run_ns = report.run_ns,
          .cpu_ns = report.profile.cpu_ns,
          .fetch_wait_ns = metrics.fetch_wait_ns,
          // A decoded input is counted both as input and as blocks.
          .read_bytes = std::max(metrics.input_bytes, metrics.local_bytes_read + metrics.remote_bytes_read),
          .written_bytes = bytes_written(metrics),
          .spills = metrics.spills};
}

}  // namespace

void RunMetrics::Work::add(const TaskReport& report) {
  task_ns += report.run_ns;
  cpu_ns += report.profile.cpu_ns;
  if (report.has_failed()) {
    ++failed_attempts;
  } else {
    accumulate(totals, report.metrics);
  }
}

void RunMetrics::keep_details(const Cluster& cluster, MemoryPool& pool) {
  const std::size_t ranks = cluster.ranks.size();
  const std::size_t groups = divide_up(ranks, FetchTally::ranks_per_group(ranks));
  details_.ranks.resize(ranks);
  details_.traffic.assign(groups, std::vector<std::uint64_t>(groups));
  tasks_.emplace(pool, cluster.ranks[kDriverRank].pool_bytes / kPoolBytesPerLogByte);
}

void RunMetrics::add(const Stage& stage, const TaskReport& report) {
  work_.add(report);
  if (!tasks_) return;
  const std::uint64_t now_ns = elapsed_ns();
  const bool is_listed = add_to_stage(stage, report, now_ns);
  // Taken from a checkpoint, it has no rank and no times in this run.
  if (report.metrics.resumed_tasks != 0 && report.run_ns == 0) return;
  add_to_rank(report, now_ns);
  if (!is_listed || !tasks_->add(row_of(report))) ++details_.omitted_tasks;
}

void RunMetrics::add_to_rank(const TaskReport& report, std::uint64_t now_ns) {
  const auto index = static_cast<std::size_t>(report.rank);
  RankRecord& rank = details_.ranks[index];
  rank.work.add(report);
  rank.epoch_ns = std::min(rank.epoch_ns, now_ns - std::min(now_ns, report.profile.start_ns + report.run_ns));

  const std::size_t reader = index / FetchTally::ranks_per_group(details_.ranks.size());
  const std::vector<std::uint64_t>& fetched = report.profile.fetches.bytes_by_group;
  for (std::size_t holder = 0; holder < fetched.size(); ++holder) details_.traffic[holder][reader] += fetched[holder];
}

bool RunMetrics::add_to_stage(const Stage& stage, const TaskReport& report, std::uint64_t now_ns) {
  if (!details_.stages.contains(report.id.stage)) {
    if (details_.stages.size() == kMostStages) return false;
    details_.stages[report.id.stage] = {.name = stage.name, .tasks = stage.tasks, .writes = stage.shuffle};
  }
  StageRecord& record = details_.stages[report.id.stage];
  record.start_ns = std::min(record.start_ns, now_ns - std::min(now_ns, report.run_ns));
  if (record.end_ns == 0 || record.work.totals.tasks < static_cast<std::uint64_t>(record.tasks)) record.end_ns = now_ns;
  record.work.add(report);
  record.reads.insert(report.profile.fetches.shuffles.begin(), report.profile.fetches.shuffles.end());
  return true;
}

void RunMetrics::add_input(const std::string& name, std::uint64_t size_bytes) {
  if (!tasks_ || std::ranges::find(details_.inputs, name, &Input::name) != details_.inputs.end()) return;
  if (details_.inputs.size() < kMostInputs) {
    details_.inputs.push_back({name, size_bytes});
  } else {
    ++details_.omitted_inputs;
  }
}

void RunMetrics::set_peak_resident_bytes(const std::vector<std::uint64_t>& by_rank) {
  for (std::size_t rank = 0; rank < details_.ranks.size(); ++rank)
    details_.ranks[rank].peak_resident_bytes = by_rank[rank];
}

void RunMetrics::for_each_task(const TaskVisitor& visit) const {
  if (!tasks_) return;
  tasks_->for_each([&](TaskRow row) {
    row.start_ns += details_.ranks[row.rank].epoch_ns;
    visit(row);
  });
}

}  // namespace faro::detail
