#include "faro/settings.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <initializer_list>
#include <limits>

#include "base/config.hpp"
#include "base/errors.hpp"
#include "base/ids.hpp"
#include "base/paths.hpp"
#include "base/sizes.hpp"

namespace faro {
namespace detail {
namespace {

using Text = std::string_view;

int whole_number(Text text, int least, int most = std::numeric_limits<int>::max()) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < least || number > most) {
    fail(kBadUsage, "'{}' is not a whole number from {} to {}", text, least, most);
  }
  return number;
}

std::uint64_t positive_size(Text text) {
  const std::uint64_t bytes = parse_size(text);
  if (bytes == 0) fail(kBadUsage, "the size must be more than 0");
  return bytes;
}

template <class T>
T one_of(Text text, std::initializer_list<std::pair<Text, T>> choices) {
  std::string names;
  for (const auto& [name, choice] : choices) {
    if (name == text) return choice;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  }
  fail(kBadUsage, "'{}' is none of {}", text, names);
}

bool truth(Text text) { return one_of<bool>(text, {{"true", true}, {"false", false}}); }

std::optional<Codec> codec(Text text) {
  return one_of<std::optional<Codec>>(text, {{"auto", {}}, {"zstd", Codec::kZstd}, {"none", Codec::kNone}});
}

std::optional<std::uint64_t> size_or_auto(Text text) {
  return text == "auto" ? std::nullopt : std::optional(positive_size(text));
}

std::optional<int> count_or_auto(Text text, int most = std::numeric_limits<int>::max()) {
  return text == "auto" ? std::nullopt : std::optional(whole_number(text, 1, most));
}

struct Setting {
  Settings::Description description;
  void (*apply)(Config&, Text);
};

constexpr int kMaxThreads = 4096;
constexpr int kMaxFrameRecords = 65535;
constexpr int kMaxFetchRequests = 4096;

constexpr std::array kSettings = {
    Setting{{"memory", "auto", "cap on each rank's peak RSS; auto is half of the host's limit, shared by its ranks",
             "spark.executor.memory"},
            [](Config& config, Text text) { config.memory_bytes = size_or_auto(text); }},
    Setting{
        {"threads", "auto", "task threads in a rank; auto is its share of the allowed cores", "spark.executor.cores"},
        [](Config& config, Text text) { config.threads = count_or_auto(text, kMaxThreads); }},
    Setting{{"scratch", "auto", "adds a directory for shuffle files; auto is $SLURM_TMPDIR, $TMPDIR or /tmp",
             "spark.local.dir"},
            [](Config& config, Text text) {
              if (text.empty()) fail(kBadUsage, "the directory has no name");
              if (text != "auto") config.scratch_directories.emplace_back(text);
            }},
    Setting{{"scratch.keep", "false", "leaves shuffle files in place, for `faro inspect`", ""},
            [](Config& config, Text text) { config.keep_scratch = truth(text); }},
    Setting{{"metrics", "", "a file for the run's metrics, as JSON", "spark.eventLog.dir"},
            [](Config& config, Text text) { config.metrics_path = text; }},
    Setting{{"report", "", "a file for a page about the run, as HTML", ""},
            [](Config& config, Text text) { config.report_path = text; }},
    Setting{{"trace", "", "a file for a trace of the run's tasks, which Perfetto opens", ""},
            [](Config& config, Text text) { config.trace_path = text; }},
    Setting{{"dry_run", "false", "prints the first action's plan to standard output, and does none of its work", ""},
            [](Config& config, Text text) { config.dry_run = truth(text); }},
    Setting{{"log.level", "warning", "error, warning, info or debug", "spark.log.level"},
            [](Config& config, Text text) {
              config.log_level = one_of<LogLevel>(text, {{"error", LogLevel::kError},
                                                         {"warning", LogLevel::kWarning},
                                                         {"info", LogLevel::kInfo},
                                                         {"debug", LogLevel::kDebug}});
            }},
    Setting{{"checkpoint", "", "a directory that all hosts see, where finished work is kept for a later run",
             "spark.checkpoint.dir"},
            [](Config& config, Text text) { config.checkpoint_path = text; }},
    Setting{{"checkpoint.version", "",
             "names what a program computes; only a run that gives the same goes on from its checkpoint", ""},
            [](Config& config, Text text) { config.checkpoint_version = text; }},
    Setting{{"checkpoint.revision", "0",
             "numbers the steps that compute one version; work saved under another is dropped", ""},
            [](Config& config, Text text) { config.checkpoint_revision = whole_number(text, 0); }},
    Setting{{"task.max_attempts", "4", "how often a task is tried that meets an I/O error or a TransientError",
             "spark.task.maxFailures"},
            [](Config& config, Text text) { config.task_attempts = whole_number(text, 1); }},
    Setting{{"task.speculation", "auto",
             "which slow tasks get a second attempt: all, off, or for auto those that run none of your code",
             "spark.speculation"},
            [](Config& config, Text text) {
              config.speculation = one_of<Speculation>(
                  text,
                  {{"auto", Speculation::kWithoutUserCode}, {"all", Speculation::kAll}, {"off", Speculation::kOff}});
            }},
    Setting{{"stage.max_attempts", "4", "how often a map task is run whose output keeps being lost",
             "spark.stage.maxConsecutiveAttempts"},
            [](Config& config, Text text) { config.stage_attempts = whole_number(text, 1); }},
    Setting{
        {"lineage.depth", "4", "through how many shuffles lost work can be computed again; each keeps its files", ""},
        [](Config& config, Text text) { config.lineage_depth = whole_number(text, 0); }},
    Setting{{"output.sync", "false", "syncs every output before its commit, not only one that replaces something", ""},
            [](Config& config, Text text) { config.sync_output = truth(text); }},
    Setting{{"input.split_size", "auto", "input bytes for each map task", "spark.sql.files.maxPartitionBytes"},
            [](Config& config, Text text) { config.split_bytes = size_or_auto(text); }},
    Setting{{"shuffle.partitions", "auto", "the exact number of reduce tasks", "spark.sql.shuffle.partitions"},
            [](Config& config, Text text) { config.partitions = count_or_auto(text, kMaxPartitions); }},
    Setting{{"shuffle.partition_size", "16M", "the size of partition that auto aims for",
             "spark.sql.adaptive.advisoryPartitionSizeInBytes"},
            [](Config& config, Text text) { config.partition_bytes = positive_size(text); }},
    Setting{{"shuffle.samples_per_partition", "auto",
             "keys sampled for each partition, to find range bounds; auto is 20 to 100; 2,000 in all at least",
             "spark.sql.execution.rangeExchange.sampleSizePerPartition"},
            [](Config& config, Text text) { config.samples_per_partition = count_or_auto(text); }},
    Setting{{"join.broadcast_size", "auto",
             "a side of a join up to this size goes to every task of a far larger one, which is not shuffled",
             "spark.sql.autoBroadcastJoinThreshold"},
            [](Config& config, Text text) {
              config.broadcast_bytes = text == "auto" ? std::nullopt : std::optional(parse_size(text));
            }},
    Setting{{"shuffle.writer", "auto", "auto, bypass, serialized or sort; only sort combines on the map side", ""},
            [](Config& config, Text text) {
              config.writer = one_of<std::optional<WriterKind>>(text, {{"auto", {}},
                                                                       {"bypass", WriterKind::kBypass},
                                                                       {"serialized", WriterKind::kSerialized},
                                                                       {"sort", WriterKind::kSort}});
            }},
    Setting{{"shuffle.bypass_threshold", "1024", "the most partitions for which auto takes the bypass writer",
             "spark.shuffle.sort.bypassMergeThreshold"},
            [](Config& config, Text text) { config.bypass_threshold = whole_number(text, 0); }},
    Setting{{"shuffle.compress", "auto", "auto, zstd or none, for map outputs", "spark.shuffle.compress"},
            [](Config& config, Text text) { config.shuffle_codec = codec(text); }},
    Setting{{"shuffle.detailed_status_limit", "2000", "the most partitions for which a MapStatus has every size",
             "spark.shuffle.minNumPartitionsToHighlyCompress"},
            [](Config& config, Text text) { config.detailed_status_limit = whole_number(text, 0); }},
    Setting{{"shuffle.spill.compress", "auto",
             "auto, zstd or none, for spills; auto is as for map outputs that stay on their host",
             "spark.shuffle.spill.compress"},
            [](Config& config, Text text) { config.spill_codec = codec(text); }},
    Setting{{"shuffle.spill.batch_records", "10000", "the most records in a frame", "spark.shuffle.spill.batchSize"},
            [](Config& config, Text text) { config.spill_batch_records = whole_number(text, 1, kMaxFrameRecords); }},
    Setting{{"shuffle.spill.force_records", "auto", "spills after this many records; auto spills only for memory",
             "spark.shuffle.spill.numElementsForceSpillThreshold"},
            [](Config& config, Text text) {
              config.force_spill_records = count_or_auto(text, std::numeric_limits<int>::max());
            }},
    Setting{{"shuffle.merge.fan_in", "64", "the most spills merged at once", ""},
            [](Config& config, Text text) { config.merge_fan_in = whole_number(text, 2); }},
    Setting{{"shuffle.store.memory", "auto",
             "the most map output that a rank keeps in memory; auto is what tasks leave", ""},
            [](Config& config, Text text) {
              config.store_memory_bytes = text == "auto" ? std::nullopt : std::optional(parse_size(text));
            }},
    Setting{{"shuffle.store.file_size", "2M",
             "the least in a file of map outputs; each goes once it has been read for the last time", ""},
            [](Config& config, Text text) { config.store_file_bytes = positive_size(text); }},
    Setting{{"shuffle.store.read_size", "auto",
             "files of map outputs are merged if they have less than this for each partition",
             "spark.shuffle.push.maxBlockSizeToPush"},
            [](Config& config, Text text) {
              config.store_read_bytes = text == "auto" ? std::nullopt : std::optional(parse_size(text));
            }},
    Setting{{"shuffle.fetch.max_bytes", "auto", "the most bytes that a task has fetched or asked for, but not read",
             "spark.reducer.maxSizeInFlight"},
            [](Config& config, Text text) {
              config.fetch_max_bytes = text == "auto" ? std::nullopt : std::optional(positive_size(text));
            }},
    Setting{{"shuffle.fetch.max_requests", "64", "the most requests that a rank has in flight",
             "spark.reducer.maxReqsInFlight"},
            [](Config& config, Text text) { config.fetch_max_requests = whole_number(text, 1, kMaxFetchRequests); }},
    Setting{{"shuffle.fetch.max_blocks", "4096", "the most blocks in one request to a peer",
             "spark.reducer.maxBlocksInFlightPerAddress"},
            [](Config& config, Text text) { config.fetch_max_blocks = whole_number(text, 1); }},
};

void apply(Config& config, Text name, Text value) {
  const auto* const setting =
      std::find_if(kSettings.begin(), kSettings.end(), [name](const Setting& s) { return s.description.name == name; });
  if (setting == kSettings.end()) fail(kBadUsage, "there is no setting '{}'; `faro settings` lists them", name);
  try {
    setting->apply(config, value);
  } catch (const Error& error) {
    fail(kBadUsage, "bad value for {}: {}", name, error.what());
  }
  if (std::ranges::count(kSettingsOfOneRank, name) == 0) config.shared_settings[std::string(name)] = value;
}

}  // namespace

void Config::require_no_run_file(const std::string& path, const char* role) const {
  for (const std::string* run_file : {&metrics_path, &report_path, &trace_path}) {
    if (run_file != &path && would_replace(*run_file, path))
      fail(kBadUsage, "{} is the job's {}, and its metrics, report or trace would replace it", path, role);
  }
}

Config Config::from(const Settings& settings) {
  Config config;
  for (const Setting& setting : kSettings)
    detail::apply(config, setting.description.name, setting.description.default_value);
  for (const auto& [name, value] : settings.assignments()) detail::apply(config, name, value);
  if (config.dry_run) {
    // It leaves nothing behind.
    config.metrics_path = config.report_path = config.trace_path = config.checkpoint_path = "";
    config.keep_scratch = false;
  }
  return config;
}

}  // namespace detail

Settings& Settings::set(std::string_view name, std::string_view value) & {
  detail::Config checked;
  detail::apply(checked, name, value);
  assignments_.emplace_back(name, value);
  return *this;
}

Settings& Settings::set(std::string_view assignment) & {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    detail::fail(ErrorKind::kBadUsage, "the setting '{}' is not of the form NAME=VALUE", assignment);
  return set(assignment.substr(0, equals), assignment.substr(equals + 1));
}

std::vector<Settings::Description> Settings::describe() {
  std::vector<Description> descriptions;
  descriptions.reserve(detail::kSettings.size());
  for (const detail::Setting& setting : detail::kSettings) descriptions.push_back(setting.description);
  return descriptions;
}

}  // namespace faro
