#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/config.hpp"
#include "base/log.hpp"
#include "cluster/cluster.hpp"
#include "cluster/coordinator.hpp"
#include "scheduler/checkpoint.hpp"
#include "scheduler/observer.hpp"
#include "scheduler/sizing.hpp"
#include "scheduler/stage.hpp"
#include "scheduler/stage_table.hpp"
#include "shuffle/sort_shuffle_manager.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

/// What a runtime is given by whoever starts it.
struct RuntimeOptions {
  std::unique_ptr<Transport> transport;
  FileSystem& files;
  /// Whether the cap covers the whole process, and not only what faro allocates.
  bool owns_process = false;
  /// Whether a launcher stands between the ranks and the user's standard input.
  bool launched = false;
  /// Whether to keep what a report needs, even if no setting asks for one.
  bool records_run = false;

  /// For a Context inside a caller's program.
  [[nodiscard]] static RuntimeOptions for_caller(std::unique_ptr<Transport> transport) {
    const bool has_peers = transport->size() > 1;
    return {std::move(transport), posix_file_system(), false, has_peers};
  }
};

/// One rank of a job: it builds the layers, and runs actions and stages on them.
///
/// The functions marked "collective" must be called by every rank in the same order, from the thread that owns MPI.
class Runtime : public std::enable_shared_from_this<Runtime> {
 public:
  /// Collective. If any rank cannot start, all throw.
  Runtime(Config config, RuntimeOptions options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  /// A lookup is left out of the sequence of actions that a checkpoint compares.
  enum class Action { kWork, kLookup };

  /// Collective. Runs `body` between two handshakes; the first checks that every rank has a graph of this
  /// `fingerprint`. A failure anywhere is thrown everywhere.
  void run_action(std::string_view name, std::uint64_t fingerprint, const std::function<void()>& body,
                  Action action = Action::kWork);

  /// Collective, inside an action. The driver fixes one value of the plan, and every rank gets its bytes.
  std::string decide(std::string_view what, const std::function<std::string()>& on_driver);

  /// As decide(), for a value that depends on the ranks or their budgets. A checkpoint keeps it for later runs.
  std::string plan(std::string_view what, const std::function<std::string()>& on_driver);
  /// The same, for a number that every rank has worked out alike.
  [[nodiscard]] std::uint64_t plan_number(std::string_view what, std::uint64_t number);

  /// Collective, inside an action. Afterwards the driver's `conclude` gives a value of the plan, as for decide().
  /// TaskScheduler::run() explains the follower.
  std::string run_stage(const Stage& stage, const std::function<std::string()>& conclude = nullptr,
                        const Stage* follower = nullptr);

  /// From any thread: makes the running action and all later ones fail, with a message that starts with kStopped.
  void request_stop();
  static constexpr std::string_view kStopped = "stopped by a signal";

  /// Stops the threads, frees the communicator and removes scratch. Later actions throw.
  void close();

  [[nodiscard]] int rank() const { return endpoint_.rank(); }
  [[nodiscard]] int size() const { return endpoint_.size(); }
  [[nodiscard]] bool is_driver() const { return rank() == kDriverRank; }
  [[nodiscard]] bool is_launched() const { return launched_; }
  /// False once it is closed or broken, and once the caller has finalised MPI.
  [[nodiscard]] bool is_connected() { return !endpoint_.is_broken() && endpoint_.transport().is_usable(); }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Log& log() const { return log_; }
  [[nodiscard]] FileSystem& files() const { return files_; }
  [[nodiscard]] Coordinator& coordinator() { return coordinator_; }
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] Sizing sizing() const { return {config_, cluster_}; }
  [[nodiscard]] MemoryPool& pool() const { return *pool_; }
  [[nodiscard]] const SortShuffleManager& shuffles() const;
  /// What this rank told the driver as it started.
  [[nodiscard]] const RankFacts& facts() const { return facts_; }
  [[nodiscard]] Observer& observer() { return observer_ != nullptr ? *observer_ : no_observer_; }
  /// Between actions. It may be null.
  void set_observer(Observer* observer) { observer_ = observer; }
  [[nodiscard]] bool has_checkpoint() const { return !config_.checkpoint_path.empty() && !config_.dry_run; }
  /// Null but on the driver of a job that has one.
  [[nodiscard]] Checkpoint* checkpoint() const { return checkpoint_.get(); }
  /// False while an action runs, and after one that failed.
  [[nodiscard]] bool has_succeeded() const { return has_succeeded_; }

  /// As of the last action that succeeded.
  [[nodiscard]] const Metrics& totals() const { return totals_; }
  void on_progress(std::function<void(const Progress&)> callback) { on_progress_ = std::move(callback); }
  /// As Endpoint::on_tick().
  void on_tick(std::function<void()> callback) { endpoint_.on_tick(std::move(callback)); }
  /// On every rank, `callback` is given the fingerprint of each action before it begins, and may stop it by throwing.
  void on_action(std::function<void(std::uint64_t)> callback) { on_action_ = std::move(callback); }

 private:
  friend class ShuffleFiles;
  friend class Lineage;
  struct Services;

  void start(bool owns_process);
  void open_checkpoint();
  [[nodiscard]] std::string stop_reason() const;
  void observe(const Stage& stage, const TaskReport& report, int finished_tasks);
  void share_metrics();

  const Config config_;
  FileSystem& files_;
  const bool launched_;
  Endpoint endpoint_;
  const Log log_;
  Coordinator coordinator_;
  RankFacts facts_;
  Cluster cluster_;
  StageTable stages_;
  std::unique_ptr<Checkpoint> checkpoint_;
  std::unique_ptr<Scratch> scratch_;
  std::unique_ptr<MemoryPool> pool_;
  std::unique_ptr<Services> services_;

  Observer no_observer_;
  Observer* observer_ = nullptr;
  /// On the driver: of every task that has succeeded so far.
  Metrics running_totals_;
  Metrics totals_;
  std::function<void(const Progress&)> on_progress_;
  std::function<void(std::uint64_t)> on_action_;
  std::atomic<bool> in_action_ = false;
  std::atomic<bool> is_stopping_ = false;
  bool has_succeeded_ = true;
  StageId next_stage_ = 0;
  ShuffleId next_shuffle_ = 0;
};

/// A new shuffle's number, and the owner of its files on this rank. Making one is collective. Destroying it is not:
/// no rank reads between actions, or after the stages that were given it.
class ShuffleFiles {
 public:
  explicit ShuffleFiles(Runtime& runtime) : runtime_(runtime.shared_from_this()), id_(runtime.next_shuffle_++) {}
  ShuffleFiles(const ShuffleFiles&) = delete;
  ShuffleFiles& operator=(const ShuffleFiles&) = delete;
  ~ShuffleFiles();

  [[nodiscard]] ShuffleId id() const { return id_; }
  [[nodiscard]] Runtime& runtime() const { return *runtime_; }

 private:
  const std::shared_ptr<Runtime> runtime_;
  const ShuffleId id_;
};

/// While it lives, the lost outputs of a shuffle can be computed again. Making one is collective.
class Lineage {
 public:
  /// `stage` has the tasks that write the shuffle. Its on_report is not called.
  Lineage(Runtime& runtime, Stage stage);

 private:
  const std::shared_ptr<Runtime> runtime_;
  const Stage stage_;
  const StageTable::Entry entry_;
};

}  // namespace faro::detail
