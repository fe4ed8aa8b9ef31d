#include "report/trace.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace faro::detail {
namespace {

/// Viewers keep process 0 and thread 0 for the kernel, and want each thread's number to be unique over all processes.
constexpr std::uint64_t kStagesProcess = 1;
constexpr std::uint64_t kFirstRankProcess = 2;

double microseconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1000; }

class TraceWriter {
 public:
  explicit TraceWriter(const TextSink& out) : out_(out) { out_(R"({"displayTimeUnit":"ms","traceEvents":[)"); }

  void name_process(std::uint64_t process, const std::string& name) {
    write({{"ph", "M"}, {"name", "process_name"}, {"pid", process}, {"args", {{"name", name}}}});
  }

  /// Returns the number of a new thread.
  std::uint64_t add_thread(std::uint64_t process, const std::string& name) {
    write({{"ph", "M"}, {"name", "thread_name"}, {"pid", process}, {"tid", ++threads_}, {"args", {{"name", name}}}});
    return threads_;
  }

  void add_event(const std::string& name, std::uint64_t process, std::uint64_t thread, std::uint64_t start_ns,
                 std::uint64_t run_ns, Json details) {
    write({{"ph", "X"},
           {"name", name},
           {"pid", process},
           {"tid", thread},
           {"ts", microseconds(start_ns)},
           {"dur", microseconds(run_ns)},
           {"args", std::move(details)}});
  }

  void finish() { out_("\n]}\n"); }

 private:
  void write(const Json& event) { out_(std::exchange(separator_, ",\n") + to_text(event)); }

  const TextSink& out_;
  std::string separator_ = "\n";
  std::uint64_t threads_ = 0;
};

}  // namespace

void write_trace(const RunDocument& run, const TextSink& out) {
  TraceWriter trace(out);
  trace.name_process(kStagesProcess, "stages");
  std::map<std::uint64_t, std::string> stage_names;
  // Stages of different names may overlap, and a thread's events may not.
  std::map<std::string, std::uint64_t> stage_threads;
  for (const Json& stage : run.summary.at("stages")) {
    const auto id = stage.at("id").get<std::uint64_t>();
    const auto name = stage.at("name").get<std::string>();
    const auto start_ns = stage.at("start_ns").get<std::uint64_t>();
    if (!stage_threads.contains(name)) stage_threads[name] = trace.add_thread(kStagesProcess, name);
    stage_names[id] = fmt::format("{} (stage {})", name, id);
    trace.add_event(stage_names[id], kStagesProcess, stage_threads[name], start_ns,
                    stage.at("end_ns").get<std::uint64_t>() - start_ns, stage.at("totals"));
  }

  for (std::uint64_t number = 0; const Json& rank : run.summary.at("ranks")) {
    trace.name_process(kFirstRankProcess + number,
                       fmt::format("rank {} on {}", number, rank.at("host").get<std::string>()));
    ++number;
  }
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> task_threads;
  run.for_each_task([&](const TaskRow& task) {
    const std::uint64_t process = kFirstRankProcess + task.rank;
    std::uint64_t& thread = task_threads[{task.rank, task.thread}];
    if (thread == 0) thread = trace.add_thread(process, fmt::format("thread {}", task.thread));
    trace.add_event(stage_names[task.stage] + (task.failed != 0 ? ", failed" : ""), process, thread, task.start_ns,
                    task.run_ns, to_object(task));
  });
  trace.finish();
}

}  // namespace faro::detail
