#include "scheduler/task_scheduler.hpp"

#include <algorithm>
#include <chrono>
#include <future>

#include "net/message.hpp"
#include "scheduler/stage_run.hpp"
#include "shuffle/block_messages.hpp"

namespace faro::detail {

TaskScheduler::TaskScheduler(Endpoint& endpoint, Dependencies dependencies)
    : endpoint_(endpoint), dependencies_(std::move(dependencies)) {
  endpoint.handle(MessageType::kTaskReport,
                  [this](int, std::string body) { reports_.push_back(decode<TaskReport>(std::move(body))); });
}

void TaskScheduler::run(NumberedStage main, NumberedStage follower) {
  faults_ = {};
  StageRun(*this, main, follower).run_all();
  if (faults_.count == 0) return;
  dependencies_.log.write(LogLevel::kWarning, "stage {} got past {} failed attempt{}. The first: {}", main.id,
                          faults_.count, faults_.count == 1 ? "" : "s", faults_.first);
}

void TaskScheduler::note_fault(const std::string& message) {
  if (faults_.count++ == 0) faults_.first = message;
  dependencies_.log.write(LogLevel::kInfo, "trying again after this: {}", message);
}

void TaskScheduler::recompute(const Losses& losses) {
  for (const auto& [shuffle, damaged] : losses) {
    const std::string& cause = damaged.begin()->second;
    const std::optional<NumberedStage> lineage = dependencies_.stages.lineage_of(shuffle);
    if (!lineage) fail(kIo, "{}; it cannot be computed again, being further back than lineage.depth", cause);

    const std::vector<int> maps = audit(shuffle, damaged);
    for (const int map : maps) dependencies_.tracker.unregister_map_output(shuffle, map);
    for (const int map : maps) {
      if (lineage->stage->can_repeat && !lineage->stage->can_repeat(map)) {
        fail(kIo, "{}; it came from a stream, which cannot be read again", cause);
      }
      const int times = ++faults_.losses[{shuffle, map}];
      if (times >= dependencies_.config.stage_attempts) fail(kIo, "{}; it has been lost {} times", cause, times);
      ++earlier_attempts_[{lineage->id, map}];
    }
    StageRun(*this, *lineage, {}).run_again(maps);
  }
}

std::vector<int> TaskScheduler::audit(ShuffleId shuffle, const std::map<int, std::string>& damaged) {
  std::map<int, AuditMapOutputs> requests;
  for (const auto& [map, rank] : dependencies_.tracker.stored_outputs(shuffle)) {
    AuditMapOutputs& request = requests.try_emplace(rank, AuditMapOutputs{shuffle}).first->second;
    (damaged.contains(map) ? request.damaged : request.suspect).push_back(map);
  }
  std::vector<std::future<std::string>> answers;
  for (const auto& [rank, request] : requests) {
    if (!request.damaged.empty())
      answers.push_back(endpoint_.ask(rank, MessageType::kAuditMapOutputs, encode(request)));
  }

  std::vector<int> lost;
  lost.reserve(damaged.size());
  for (const auto& [map, cause] : damaged) lost.push_back(map);
  for (std::future<std::string>& answer : answers) {
    endpoint_.run_until([&] { return answer.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    std::ranges::copy(decode<std::vector<int>>(answer.get()), std::back_inserter(lost));
  }
  return lost;
}

}  // namespace faro::detail
