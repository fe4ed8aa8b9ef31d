#include "scheduler/runtime.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/sizes.hpp"
#include "cluster/survey.hpp"
#include "net/message.hpp"
#include "scheduler/executor.hpp"
#include "scheduler/task_scheduler.hpp"
#include "scheduler/visibility.hpp"
#include "shuffle/block_server.hpp"

namespace faro::detail {
namespace {

/// MPI opens sockets as it first talks to each peer, and a task holds a few files besides those that it merges.
constexpr int kDescriptorsKeptBack = 16;
constexpr int kDescriptorsPerTask = 6;
/// A join merges two sides at once, and may have to spill while it does.
constexpr int kMergesPerTask = 3;
constexpr int kMostOpenFiles = 4096;

/// Splits the descriptors that the process may open between merges and the outputs that stay open.
struct DescriptorBudget {
  int merge_fan_in = 0;
  int open_files = 0;

  DescriptorBudget(const Config& config, int threads, int ranks) {
    const int spare = std::max(spare_descriptors() - kDescriptorsKeptBack - ranks - kDescriptorsPerTask * threads, 0);
    open_files = std::min(spare / 4, kMostOpenFiles);
    merge_fan_in = std::clamp(spare * 3 / 4 / threads / kMergesPerTask, 2, config.merge_fan_in);
  }
};

/// Tells an observer when a stage starts and ends, however it ends. The stage may be null.
class ObservedStage {
 public:
  ObservedStage(Observer& observer, NumberedStage stage) : observer_(observer), stage_(stage) {
    if (stage.stage != nullptr) observer.stage_started(stage);
  }
  ObservedStage(const ObservedStage&) = delete;
  ObservedStage& operator=(const ObservedStage&) = delete;
  ~ObservedStage() {
    if (stage_.stage != nullptr) observer_.stage_ended(stage_.id);
  }

 private:
  Observer& observer_;
  const NumberedStage stage_;
};

StoreLimits store_limits(const Config& config, int open_files) {
  return {config.store_memory_bytes.value_or(StoreLimits{}.most_memory_bytes), config.store_file_bytes, open_files};
}

SpillLimits spill_limits(const Config& config, int merge_fan_in) {
  SpillLimits limits{config.spill_batch_records, merge_fan_in};
  if (config.force_spill_records) limits.force_records = static_cast<std::size_t>(*config.force_spill_records);
  return limits;
}

}  // namespace

struct Runtime::Services {
  Services(Runtime& runtime, int threads, DescriptorBudget descriptors)
      : tracker(runtime.endpoint_, *runtime.pool_),
        store(*runtime.scratch_, *runtime.pool_, store_limits(runtime.config_, descriptors.open_files)),
        server(runtime.endpoint_, store, runtime.cluster_.server_buffers(), runtime.cluster_.chunk_bytes()),
        client(runtime.endpoint_, runtime.config_.fetch_max_requests, runtime.cluster_.chunks_to_one_peer()),
        shuffles(runtime.config_, runtime.log_,
                 {tracker, store, client, runtime.sizing().fetch_limits(runtime.pool_->fair_share_bytes())},
                 runtime.cluster_.share_bytes()),
        executor(runtime.endpoint_, {*runtime.pool_, *runtime.scratch_, tracker, store, runtime.stages_,
                                     spill_limits(runtime.config_, descriptors.merge_fan_in), threads}),
        scheduler(runtime.endpoint_,
                  {runtime.config_, runtime.log_, runtime.coordinator_, runtime.cluster_, runtime.stages_, tracker,
                   runtime.checkpoint(), std::bind_front(&Runtime::observe, &runtime)}) {}

  MapOutputTracker tracker;
  MapOutputStore store;
  BlockServer server;
  BlockClient client;
  SortShuffleManager shuffles;
  Executor executor;
  TaskScheduler scheduler;
};

Runtime::Runtime(Config config, RuntimeOptions options)
    : config_(std::move(config)),
      files_(options.files),
      launched_(options.launched),
      endpoint_(std::move(options.transport)),
      log_(endpoint_.rank(), config_.log_level),
      coordinator_(endpoint_) {
  coordinator_.together([&] { start(options.owns_process); });
}

Runtime::~Runtime() { close(); }

void Runtime::start(bool owns_process) {
  require_same_settings(coordinator_, config_);
  scratch_ = std::make_unique<Scratch>(files_, config_.scratch_directories, config_.keep_scratch,
                                       has_checkpoint() ? config_.checkpoint_path : "");
  if (has_checkpoint()) open_checkpoint();
  facts_ = survey_rank(config_, *scratch_, owns_process);
  cluster_ = survey_cluster(endpoint_, coordinator_, log_, facts_);
  if (has_checkpoint())
    require_on_every_host(
        *this, {{Checkpoint::journal_path(config_.checkpoint_path), "the checkpoint in " + config_.checkpoint_path}});
  const RankBudget& budget = cluster_.ranks[static_cast<std::size_t>(rank())];
  if (is_driver() && config_.memory_bytes.value_or(budget.cap_bytes) < budget.cap_bytes) {
    log_.write(LogLevel::kWarning, "--memory is raised to {}, the least that faro works in",
               memory_option(budget.cap_bytes));
  }
  log_.write(LogLevel::kInfo, "on {}: {} threads; a pool of {} in a cap of {} ({}); scratch in {}", budget.host,
             budget.threads, describe_size(budget.pool_bytes), describe_size(budget.cap_bytes), budget.cap_source,
             scratch_->directories().front());
  pool_ = std::make_unique<MemoryPool>(budget.pool_bytes, budget.threads, budget.cap_bytes, budget.ceiling_bytes);
  services_ = std::make_unique<Services>(*this, budget.threads, DescriptorBudget(config_, budget.threads, size()));
}

void Runtime::open_checkpoint() {
  const std::string& path = config_.checkpoint_path;
  const std::function<std::string()> open = [&]() -> std::string {
    if (config_.checkpoint_version.empty()) {
      fail(kBadUsage,
           "a checkpoint needs the setting checkpoint.version, which must change whenever what the program computes "
           "does");
    }
    checkpoint_ = std::make_unique<Checkpoint>(files_, path);
    std::vector<std::string> facts;
    std::istringstream lines(config_.checkpoint_version);
    for (std::string line; std::getline(lines, line);) facts.push_back(fmt::format("'{}'", line));
    checkpoint_->require_same("job", facts);
    if (!checkpoint_->keeps_revision(config_.checkpoint_revision)) {
      log_.write(LogLevel::kWarning, "the work in {} was planned in another way, so the job starts afresh", path);
      checkpoint_->spoil();
      checkpoint_.reset();
      return open();
    }
    const auto spelled = [](const auto& value) { return value ? std::to_string(*value) : "auto"; };
    checkpoint_->require_same("plan", {"shuffle.partitions=" + spelled(config_.partitions),
                                       "input.split_size=" + spelled(config_.split_bytes)});
    return "";
  };
  decide("the checkpoint", open);
}

void Runtime::request_stop() {
  is_stopping_ = true;
  coordinator_.request_abort(stop_reason());
}

std::string Runtime::stop_reason() const {
  return fmt::format("{}; the same command goes on from the checkpoint in {}", kStopped, config_.checkpoint_path);
}

void Runtime::close() {
  if (!scratch_) return;
  endpoint_.close();
  services_.reset();
  checkpoint_.reset();
  if (config_.keep_scratch) {
    for (const std::string& directory : scratch_->directories()) log_.write(LogLevel::kWarning, "kept {}", directory);
  }
  scratch_.reset();
}

const SortShuffleManager& Runtime::shuffles() const { return services_->shuffles; }

void Runtime::run_action(std::string_view name, std::uint64_t fingerprint, const std::function<void()>& body,
                         Action action) {
  if (!services_) fail(kBadUsage, "the Context of this dataset has been destroyed");
  if (in_action_.exchange(true)) fail(kBadUsage, "{} was called while another action of its Context was running", name);
  const auto end_action = [](Runtime* runtime) {
    runtime->pool_->trim();
    runtime->in_action_ = false;
  };
  const std::unique_ptr<Runtime, decltype(end_action)> ending(this);

  if (on_action_) on_action_(fingerprint);
  has_succeeded_ = false;
  coordinator_.together([&] {
    if (is_stopping_) throw Error(stop_reason(), kCancelled);
    // A failed action may have left the ranks' counters apart, so the driver's are taken.
    using Counters = std::pair<StageId, ShuffleId>;
    std::tie(next_stage_, next_shuffle_) =
        decode<Counters>(decide(fmt::format("{} of graph {:016x}", name, fingerprint),
                                [this] { return encode(Counters(next_stage_, next_shuffle_)); }));
    if (checkpoint_ && action == Action::kWork) checkpoint_->require_action(name);
    body();
    share_metrics();
  });
  has_succeeded_ = true;
}

std::string Runtime::decide(std::string_view what, const std::function<std::string()>& on_driver) {
  return coordinator_.agree(what, {}, [&](const std::vector<std::string>&) { return on_driver(); });
}

std::string Runtime::plan(std::string_view what, const std::function<std::string()>& on_driver) {
  return decide(what, [&] { return checkpoint_ ? checkpoint_->fix(what, on_driver) : on_driver(); });
}

std::uint64_t Runtime::plan_number(std::string_view what, std::uint64_t number) {
  return has_checkpoint() ? std::stoull(plan(what, [number] { return std::to_string(number); })) : number;
}

std::string Runtime::run_stage(const Stage& stage, const std::function<std::string()>& conclude,
                               const Stage* follower) {
  observer().stage_planned(stage);
  const NumberedStage main{next_stage_++, &stage};
  const NumberedStage following{follower != nullptr ? next_stage_++ : main.id, follower};
  const StageTable::Entry entry(stages_, main);
  std::optional<StageTable::Entry> follower_entry;
  if (follower != nullptr) follower_entry.emplace(stages_, following);
  const auto drain = [](Executor* executor) { executor->drain(); };
  const std::unique_ptr<Executor, decltype(drain)> draining(&services_->executor);

  return decide(fmt::format("stage {} ({}, {} tasks)", main.id, stage.name, stage.tasks), [&] {
    const Clock::time_point start = Clock::now();
    const ObservedStage observed(observer(), main);
    const ObservedStage observed_follower(observer(), following);
    services_->scheduler.run(main, following);
    log_.write(LogLevel::kInfo, "stage {}, {}: {} tasks in {:.3f} s", main.id, stage.name, stage.tasks,
               std::chrono::duration<double>(Clock::now() - start).count());
    return conclude ? conclude() : "";
  });
}

void Runtime::observe(const Stage& stage, const TaskReport& report, int finished_tasks) {
  observer().attempt_ended(stage, report);
  log_.write(LogLevel::kDebug, "stage {}, task {}: rank {}, {} us, {} us of it waiting for blocks, {} spills",
             report.id.stage, report.id.partition, report.rank, report.run_ns / 1000,
             report.metrics.fetch_wait_ns / 1000, report.metrics.spills);
  if (report.has_failed()) return;
  accumulate(running_totals_, report.metrics);
  if (on_progress_) {
    on_progress_({stage.name, static_cast<std::uint64_t>(finished_tasks), static_cast<std::uint64_t>(stage.tasks)});
  }
}

void Runtime::share_metrics() {
  const std::uint64_t peak = config_.records_run() ? peak_resident_bytes() : 0;
  totals_ = decode<Metrics>(coordinator_.agree("the metrics", encode(peak), [this](std::vector<std::string> encoded) {
    observer().action_ended(decode_each<std::uint64_t>(std::move(encoded)));
    return encode(running_totals_);
  }));
}

Lineage::Lineage(Runtime& runtime, Stage stage)
    : runtime_(runtime.shared_from_this()),
      stage_([&] {
        stage.name += ", again";
        stage.on_report = nullptr;
        return std::move(stage);
      }()),
      entry_(runtime.stages_, {runtime.next_stage_++, &stage_}, stage_.shuffle) {}

ShuffleFiles::~ShuffleFiles() {
  if (runtime_->services_) runtime_->services_->shuffles.unregister_shuffle(id_);
}

}  // namespace faro::detail
