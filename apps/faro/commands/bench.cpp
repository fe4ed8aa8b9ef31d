#include <fmt/chrono.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "bench/hardware.hpp"
#include "bench/workloads.hpp"
#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/faro.hpp"
#include "faro/version.hpp"

namespace faro::tool {
namespace {

using Json = nlohmann::ordered_json;

/// Of the results' JSON, which docs/reports.md describes.
constexpr int kBenchVersion = 1;
constexpr std::uint64_t kDefaultSizeBytes = std::uint64_t{256} << 20;

/// Rank 0's `text`, as a dataset of one record.
Dataset<std::string> from_rank_zero(const Context& context, const std::string& text) {
  return context.from_local(std::vector<std::string>(context.rank() == 0 ? 1 : 0, text));
}

/// A new directory on rank 0, which it removes in the end. On the others it is nothing.
class WorkDirectory {
 public:
  WorkDirectory(const Context& context, const std::string& parent) : context_(context) {
    if (context.rank() != 0) return;
    path_ = (std::filesystem::absolute(parent) / "faro-bench-XXXXXX").string();
    if (mkdtemp(path_.data()) == nullptr)
      refuse("cannot make a directory in {}: {}", parent, std::generic_category().message(errno));
  }
  WorkDirectory(const WorkDirectory&) = delete;
  WorkDirectory& operator=(const WorkDirectory&) = delete;

  ~WorkDirectory() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  }

  /// Collective.
  [[nodiscard]] std::string share_path() const { return from_rank_zero(context_, path_).collect().front() + '/'; }

 private:
  const Context& context_;
  std::string path_;
};

std::vector<Workload> choose_workloads(const std::vector<std::string>& names) {
  std::vector<Workload> all = all_workloads();
  if (names.empty()) return all;
  std::vector<Workload> chosen;
  for (const std::string& name : names) {
    const auto workload = std::ranges::find(all, name, &Workload::name);
    if (workload == all.end()) refuse("the workload '{}' is none of sort, wordcount, group and join", name);
    chosen.push_back(*workload);
  }
  return chosen;
}

Json describe_result(const Workload& workload, const Measurement& measurement) {
  Json phases = Json::array();
  std::uint64_t elapsed_ns = 0;
  for (const Phase& phase : measurement.phases) {
    phases.push_back({{"name", phase.name}, {"elapsed_ns", phase.elapsed_ns}});
    elapsed_ns += phase.elapsed_ns;
  }
  return {{"workload", workload.name},
          {"verified", measurement.verified},
          {"elapsed_ns", elapsed_ns},
          {"input_bytes", measurement.input_bytes},
          {"shuffle_bytes", measurement.shuffle_bytes},
          {"spills", measurement.spills},
          {"phases", phases}};
}

class BenchCommand final : public DataCommand {
  Options own_options() override {
    const auto sets_size = [this](bool per_rank) {
      return [this, per_rank](std::string_view size) {
        if (size_bytes_ && per_rank_ != per_rank) refuse("--size and --size-per-rank are incompatible");
        size_bytes_ = parse_size(size);
        per_rank_ = per_rank;
        if (size_bytes_ == 0U) refuse("the size must be more than 0");
      };
    };
    return {{0, "size", "SIZE", "each workload's input, for strong scaling (default: 256M)", sets_size(false)},
            {0, "size-per-rank", "SIZE", "or this much for each rank, for weak scaling", sets_size(true)},
            {0, "repeat", "N", "run each workload N times (default: 1)",
             [this](std::string_view count) { repeats_ = parse_number(count, 1, 1000); }},
            {0, "work-dir", "DIR", "where inputs and results go for a while; all hosts must see it (default: .)",
             [this](std::string_view path) { work_parent_ = path; }}};
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const auto is_checkpoint = [](const auto& assignment) { return assignment.first == "checkpoint"; };
    if (std::ranges::any_of(settings().assignments(), is_checkpoint))
      refuse("bench times whole runs, and takes no --checkpoint");
    const std::vector<Workload> workloads = choose_workloads(operands);
    const auto ranks = static_cast<std::uint64_t>(per_rank_ ? context.size() : 1);
    if (size_bytes_ > std::numeric_limits<std::uint64_t>::max() / ranks) refuse("--size-per-rank is too large");
    const std::uint64_t size_bytes = size_bytes_.value_or(kDefaultSizeBytes) * ranks;

    Json document = describe_setup(context, size_bytes);
    for (std::uint64_t repeat = 0; repeat < repeats_; ++repeat) {
      for (const Workload& workload : workloads) {
        const WorkDirectory directory(context, work_parent_);
        const Measurement measurement = workload.run({context, directory.share_path(), size_bytes});
        if (!measurement.verified) report_difference(fmt::format("the result of {} is wrong", workload.name));
        document["results"].push_back(describe_result(workload, measurement));
      }
    }
    from_rank_zero(context, document.dump(2, ' ', false, Json::error_handler_t::replace))
        .write_lines(output(), write_options());
  }

  [[nodiscard]] Json describe_setup(const Context& context, std::uint64_t size_bytes) const {
    Json given = Json::object();
    for (const auto& [name, value] : settings().assignments()) given[name] = value;
    const std::string threads = given.value("threads", "auto");
    const Hardware hardware =
        Hardware::survey(context, threads == "auto" ? std::nullopt : std::optional<std::uint64_t>(std::stoul(threads)));
    return {{"format", "faro-bench"},
            {"version", kBenchVersion},
            {"faro_version", version()},
            {"started", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
            {"scaling", per_rank_ ? "weak" : "strong"},
            {"size_bytes", size_bytes},
            {"ranks", context.size()},
            {"threads", threads},
            {"cores_used", hardware.cores_used},
            {"oversubscribed", hardware.oversubscribed},
            {"hardware",
             {{"cpu", hardware.cpu},
              {"machines", hardware.machines},
              {"cores", hardware.cores},
              {"memory_bytes", hardware.memory_bytes}}},
            {"settings", given}};
  }

  std::optional<std::uint64_t> size_bytes_;
  bool per_rank_ = false;
  std::uint64_t repeats_ = 1;
  std::string work_parent_ = ".";
};

}  // namespace

CommandSpec bench_command() {
  return {"bench",
          "[WORKLOAD]...",
          "time sort, word count, group and join on generated data",
          {{"mpirun -np 4 faro bench --size 4G --repeat 3 -o 4.json", "every workload, three times"},
           {"faro bench sort --size 1G --memory 256M", "one sort that does not fit in memory"}},
          "A WORKLOAD is sort, wordcount, group or join; the default is all of them. Each result is verified, and the\n"
          "exit status is 1 if one is wrong. The output is JSON with the hardware and the time of each phase, from\n"
          "which `faro report` draws speed-up and efficiency.",
          make_command<BenchCommand>};
}

}  // namespace faro::tool
