// The real scheduler and tracker run a chain of shuffles, while messages are delayed and repeated, tasks fail or are
// slow, and files of one or many map outputs vanish. A seed decides all of it: FARO_SEED=N replays one.

#include <gmock/gmock.h>

#include <list>
#include <random>
#include <set>

#include "base/host.hpp"
#include "shuffle/block_messages.hpp"
#include "shuffle/fetch_failed.hpp"
#include "support/errors.hpp"
#include "support/simulated_cluster.hpp"

namespace faro::detail {
namespace {

using Kind = TaskFailure::Kind;

/// Stage S writes shuffle S and reads shuffle S - 1, except that the last writes none. Its lineage is stage S +
/// kLineages.
class Simulation {
 public:
  explicit Simulation(std::uint64_t seed) : random_(seed) {}

  void run() {
    const int last = below(4);
    for (int id = 0; id <= last; ++id) {
      std::vector<int> reports(static_cast<std::size_t>(1 + below(6)));
      Stage& stage = stages_.emplace_back(Stage{.name = "stage", .tasks = static_cast<int>(reports.size())});
      if (id != last) stage.shuffle = id;
      stage.on_report = [&](const TaskReport& report) {
        EXPECT_EQ(report.output.result, "fresh") << "SPARK-5259, SPARK-45182: an old attempt's report counted";
        ++reports[static_cast<std::size_t>(report.id.partition)];
      };
      maps_.push_back(stage.tasks);
      world_.scheduler.run({id, &stage});
      EXPECT_THAT(reports, testing::Each(1));
      EXPECT_THAT(running_, testing::IsEmpty());
      stage.on_report = nullptr;
      if (stage.shuffle) lineages_.emplace_back(world_.stages, NumberedStage{id + kLineages, &stage}, stage.shuffle);
    }
  }

  int recomputations = 0;
  int second_attempts = 0;

 private:
  static constexpr int kLineages = 100;
  using Output = std::pair<ShuffleId, int>;
  /// The number of the file that each of a rank's outputs is in.
  using Disk = std::map<Output, int>;

  Disk& disk_of(int rank) { return disks_.at(static_cast<std::size_t>(rank)); }

  int below(int end) { return static_cast<int>(random_() % static_cast<std::uint64_t>(end)); }

  Cluster make_cluster() {
    std::vector<RankFacts> facts(static_cast<std::size_t>(1 + below(5)));
    for (RankFacts& rank : facts) rank = {std::to_string(below(3)), {0}, {kGiB, "RAM"}, kGiB, 1 + below(2)};
    return Cluster::divide(facts);
  }

  std::optional<std::string> play_rank(int rank, MessageType type, std::string body) {
    if (type == MessageType::kAuditMapOutputs) return encode(audit(rank, decode<AuditMapOutputs>(std::move(body))));
    if (type == MessageType::kCancelTask) {
      // The attempt may well finish all the same.
      const auto id = decode<TaskId>(std::move(body));
      if (below(2) == 0) cancelled_.emplace(id.stage, id.partition, id.attempt);
      return std::nullopt;
    }
    const TaskId id = decode<LaunchTask>(std::move(body)).id;
    const Output task(id.stage % kLineages, id.partition);
    second_attempts += running_.contains(task) ? 1 : 0;
    EXPECT_LT(running_.count(task), speculates_ ? 2 : 1) << "too many attempts run at once";
    running_.insert(task);
    EXPECT_EQ(running_.begin()->first, running_.rbegin()->first) << "an output is replaced while it is being read";
    EXPECT_TRUE(attempts_.emplace(id.stage, id.partition, id.attempt).second) << "an attempt's number is used twice";
    if (!speculates_) {
      for (const Disk& disk : disks_) EXPECT_FALSE(disk.contains(task)) << "a task runs whose output is whole";
    }
    recomputations += id.stage >= kLineages ? 1 : 0;
    const int seconds = below(10) * (below(10) == 0 ? 4 : 1);
    world_.after(seconds, [this, rank, id, seconds] { finish(rank, id, seconds); });
    return std::nullopt;
  }

  std::vector<int> audit(int rank, AuditMapOutputs request) {
    const Disk& disk = disk_of(rank);
    for (const int map : request.damaged) EXPECT_FALSE(disk.contains({request.shuffle, map}));
    std::erase_if(request.suspect, [&](int map) { return disk.contains({request.shuffle, map}); });
    return request.suspect;
  }

  void finish(int rank, TaskId id, int seconds) {
    if (faults_left_ > 0 && below(6) == 0) lose_outputs();
    const Output task(id.stage % kLineages, id.partition);
    TaskReport report{id, rank, failure_of(task.first)};
    report.run_ns = static_cast<std::uint64_t>(seconds) * 1'000'000'000;
    if (cancelled_.contains({id.stage, id.partition, id.attempt}))
      report.failure = {Kind::kFinal, {ErrorKind::kCancelled, "cancelled"}};
    if (!report.has_failed()) {
      report.output = {MapStatus(rank, std::array<std::uint64_t, 1>{100}, 1), "fresh"};
      store(disk_of(rank), task);
    }
    world_.after(below(5), [this, task, report] {
      running_.erase(running_.find(task));
      world_.deliver(report.rank, MessageType::kTaskReport, encode(report));
    });
    if (below(8) != 0) return;
    report.failure = {};
    report.output.result = "late";
    world_.after(5 + below(30),
                 [this, report] { world_.deliver(report.rank, MessageType::kTaskReport, encode(report)); });
  }

  /// Now and then an eviction or a merge puts all of the rank's outputs of the shuffle in one file.
  void store(Disk& disk, Output output) {
    const int file = disk[output] = ++files_;
    if (below(3) != 0) return;
    for (auto& [other, its_file] : disk) {
      if (other.first == output.first) its_file = file;
    }
  }

  TaskFailure failure_of(StageId stage) {
    const ShuffleId input = stage - 1;
    if (input >= 0) {
      for (const auto& [map, rank] :
           world_.tracker.locate(input, {0, maps_[static_cast<std::size_t>(input)]}, {0, 1})) {
        if (!disk_of(rank).contains({input, map})) return {Kind::kLostInput, {ErrorKind::kIo, "lost"}, {input, map}};
      }
    }
    if (faults_left_ == 0 || below(10) != 0) return {};
    --faults_left_;
    return {below(2) == 0 ? Kind::kTransient : Kind::kDroppedDirectory, {ErrorKind::kIo, "unlucky"}};
  }

  /// The file with one output of every shuffle, or all that a rank has.
  void lose_outputs() {
    --faults_left_;
    const bool is_whole_disk = below(2) == 0;
    const int victim = below(3);
    if (is_whole_disk) return disk_of(victim).clear();
    for (Disk& disk : disks_) {
      std::set<int> files;
      for (const auto& [output, file] : disk) {
        if (output.second == victim) files.insert(file);
      }
      std::erase_if(disk, [&](const auto& entry) { return files.contains(entry.second); });
    }
  }

  std::mt19937_64 random_;
  /// Fewer than the attempts that are allowed, so every run must succeed.
  int faults_left_ = 8;
  const bool speculates_ = below(2) == 0;
  test::SimulatedCluster world_{make_cluster(),
                                Settings{}
                                    .set("task.max_attempts=9")
                                    .set("stage.max_attempts=9")
                                    .set("task.speculation", speculates_ ? "all" : "off"),
                                std::bind_front(&Simulation::play_rank, this)};
  std::list<Stage> stages_;
  std::list<StageTable::Entry> lineages_;
  std::vector<int> maps_;
  std::array<Disk, 5> disks_;
  int files_ = 0;
  std::multiset<Output> running_;
  std::set<std::tuple<StageId, int, int>> cancelled_;
  std::set<std::tuple<StageId, int, int>> attempts_;
};

TEST(Simulation, Spark5259EveryTaskCountsOnceWhateverIsLostOrLate) {
  const std::optional<std::uint64_t> chosen = environment_number("FARO_SEED");
  int recomputations = 0;
  int second_attempts = 0;
  for (std::uint64_t seed = chosen.value_or(0); seed <= chosen.value_or(3000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("FARO_SEED={}", seed));
    Simulation simulation(seed);
    EXPECT_EQ(test::error_of([&] { simulation.run(); }), "no error");
    recomputations += simulation.recomputations;
    second_attempts += simulation.second_attempts;
  }
  EXPECT_GT(recomputations, chosen ? -1 : 3000);
  EXPECT_GT(second_attempts, chosen ? -1 : 500);
}

}  // namespace
}  // namespace faro::detail
