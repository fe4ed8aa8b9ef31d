#include "bench/workloads.hpp"

#include <chrono>
#include <memory>
#include <utility>

#include "bench/verification.hpp"
#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"

namespace faro::tool {
namespace {

using Clock = std::chrono::steady_clock;

void run_command(Context& context, const CommandSpec& spec, std::vector<std::string> arguments) {
  const std::unique_ptr<Command> command = spec.make();
  const std::vector<std::string> operands = apply_options(std::move(arguments), command->options());
  dynamic_cast<DataCommand&>(*command).run_within(context, operands);
}

std::string generate(const Workbench& bench, const std::string& kind) {
  std::string path = bench.directory + kind + '/';
  run_command(bench.context, gen_command(), {kind, "--size", std::to_string(bench.size_bytes), "-o", path});
  return path;
}

/// Ends a phase with the last task of each stage.
class PhaseClock {
 public:
  PhaseClock(Context& context, std::vector<Phase>& phases) : context_(context), phases_(phases) {
    context.on_progress([this](const Progress& progress) {
      if (progress.finished_tasks == progress.total_tasks) end_phase(progress.stage);
    });
  }
  PhaseClock(const PhaseClock&) = delete;
  PhaseClock& operator=(const PhaseClock&) = delete;
  ~PhaseClock() { context_.on_progress(nullptr); }

  void end_phase(std::string_view name) {
    const Clock::time_point now = Clock::now();
    const std::chrono::nanoseconds elapsed = now - std::exchange(last_, now);
    phases_.push_back({std::string(name), static_cast<std::uint64_t>(elapsed.count())});
  }

 private:
  Context& context_;
  std::vector<Phase>& phases_;
  Clock::time_point last_ = Clock::now();
};

Measurement measure(Context& context, const CommandSpec& spec, std::vector<std::string> arguments) {
  Measurement measurement;
  const Metrics before = context.metrics();
  PhaseClock clock(context, measurement.phases);
  run_command(context, spec, std::move(arguments));
  clock.end_phase("commit");
  const Metrics after = context.metrics();
  measurement.input_bytes = after.input_bytes - before.input_bytes;
  measurement.shuffle_bytes = after.shuffle_bytes_written - before.shuffle_bytes_written;
  measurement.spills = after.spills - before.spills;
  return measurement;
}

std::vector<std::string> group_arguments(const std::string& pairs, const std::string& result) {
  return {"-g", "1", "--agg", "count", "--agg", "sum:2", pairs, "-o", result};
}

Measurement run_sort(const Workbench& bench) {
  const std::string input = generate(bench, "records");
  const std::string result = bench.directory + "result/";
  Measurement measurement = measure(bench.context, sort_command(), {input, "-o", result});
  measurement.verified = is_sort_of(bench.context, input, result);
  return measurement;
}

Measurement run_word_count(const Workbench& bench) {
  const std::string input = generate(bench, "text");
  const std::string result = bench.directory + "result/";
  Measurement measurement = measure(bench.context, wordcount_command(), {input, "-o", result});
  measurement.verified = is_word_count_of(bench.context, input, result);
  return measurement;
}

Measurement run_group(const Workbench& bench) {
  const std::string input = generate(bench, "pairs");
  const std::string result = bench.directory + "result/";
  Measurement measurement = measure(bench.context, group_command(), group_arguments(input, result));
  measurement.verified = is_grouping_of(bench.context, input, result);
  return measurement;
}

Measurement run_join(const Workbench& bench) {
  const std::string pairs = generate(bench, "pairs");
  const std::string groups = bench.directory + "groups/";
  const std::string result = bench.directory + "result/";
  run_command(bench.context, group_command(), group_arguments(pairs, groups));
  Measurement measurement = measure(bench.context, join_command(), {pairs, groups, "-o", result});
  measurement.verified = is_join_of(bench.context, pairs, groups, result);
  return measurement;
}

}  // namespace

std::vector<Workload> all_workloads() {
  return {{"sort", run_sort}, {"wordcount", run_word_count}, {"group", run_group}, {"join", run_join}};
}

}  // namespace faro::tool
