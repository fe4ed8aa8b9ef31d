// The real scheduler and tracker run a chain of shuffles, while messages are delayed and repeated, tasks fail, and map
// outputs vanish. A seed decides all of it: FARO_SEED=N replays one.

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

/// Stage S writes shuffle S and reads shuffle S - 1, except that the last writes none. Its recipe is stage S +
/// kRecipes.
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
      if (stage.shuffle) recipes_.emplace_back(world_.stages, NumberedStage{id + kRecipes, &stage}, stage.shuffle);
    }
  }

  int recomputations = 0;

 private:
  static constexpr int kRecipes = 100;
  using Output = std::pair<ShuffleId, int>;

  int below(int end) { return static_cast<int>(random_() % static_cast<std::uint64_t>(end)); }

  Cluster make_cluster() {
    std::vector<RankFacts> facts(static_cast<std::size_t>(1 + below(5)));
    for (RankFacts& rank : facts) rank = {std::to_string(below(3)), {0}, {kGiB, "RAM"}, kGiB, 1 + below(2)};
    return Cluster::divide(facts);
  }

  std::optional<std::string> play_rank(int rank, MessageType type, std::string body) {
    if (type == MessageType::kAuditMapOutputs) return encode(audit(rank, decode<AuditMapOutputs>(std::move(body))));
    const TaskId id = decode<LaunchTask>(std::move(body)).id;
    const Output task(id.stage % kRecipes, id.partition);
    EXPECT_TRUE(running_.insert(task).second) << "two attempts run at once";
    EXPECT_EQ(running_.begin()->first, running_.rbegin()->first) << "an output is replaced while it is being read";
    EXPECT_TRUE(attempts_.emplace(id.stage, id.partition, id.attempt).second) << "an attempt's number is used twice";
    EXPECT_FALSE(on_disk_.contains(task)) << "a task runs whose output is whole";
    recomputations += id.stage >= kRecipes ? 1 : 0;
    world_.after(below(10), [this, rank, id] { finish(rank, id); });
    return std::nullopt;
  }

  std::vector<int> audit(int rank, AuditMapOutputs request) {
    for (const int map : request.damaged) EXPECT_FALSE(on_disk_.contains({request.shuffle, map}));
    std::erase_if(request.suspect, [&](int map) {
      const auto found = on_disk_.find({request.shuffle, map});
      return found != on_disk_.end() && found->second == rank;
    });
    return request.suspect;
  }

  void finish(int rank, TaskId id) {
    if (faults_left_ > 0 && below(6) == 0) lose_outputs();
    const Output task(id.stage % kRecipes, id.partition);
    TaskReport report{id, rank, failure_of(task.first)};
    if (!report.has_failed()) {
      report.output = {MapStatus(rank, std::array<std::uint64_t, 1>{100}, 1), "fresh"};
      on_disk_[task] = rank;
    }
    world_.after(below(5), [this, task, report] {
      running_.erase(task);
      world_.deliver(report.rank, MessageType::kTaskReport, encode(report));
    });
    if (below(8) != 0) return;
    report.failure = {};
    report.output.result = "late";
    world_.after(5 + below(30),
                 [this, report] { world_.deliver(report.rank, MessageType::kTaskReport, encode(report)); });
  }

  TaskFailure failure_of(StageId stage) {
    const ShuffleId input = stage - 1;
    if (input >= 0) {
      for (const auto& [map, rank] :
           world_.tracker.locate(input, {0, maps_[static_cast<std::size_t>(input)]}, {0, 1})) {
        const auto found = on_disk_.find({input, map});
        if (found == on_disk_.end()) return {Kind::kLostInput, {ErrorKind::kIo, "lost"}, {input, map}};
        EXPECT_EQ(found->second, rank);
      }
    }
    if (faults_left_ == 0 || below(10) != 0) return {};
    --faults_left_;
    return {below(2) == 0 ? Kind::kTransient : Kind::kDroppedDirectory, {ErrorKind::kIo, "unlucky"}};
  }

  /// One output of every shuffle, or all that a rank has.
  void lose_outputs() {
    --faults_left_;
    const bool is_whole_disk = below(2) == 0;
    const int victim = below(3);
    std::erase_if(on_disk_,
                  [&](const auto& output) { return (is_whole_disk ? output.second : output.first.second) == victim; });
  }

  std::mt19937_64 random_;
  /// Fewer than the attempts that are allowed, so every run must succeed.
  int faults_left_ = 8;
  test::SimulatedCluster world_{make_cluster(), Settings{}.set("task.max_attempts=9").set("stage.max_attempts=9"),
                                std::bind_front(&Simulation::play_rank, this)};
  std::list<Stage> stages_;
  std::list<StageTable::Entry> recipes_;
  std::vector<int> maps_;
  std::map<Output, int> on_disk_;
  std::set<Output> running_;
  std::set<std::tuple<StageId, int, int>> attempts_;
};

TEST(Simulation, Spark5259EveryTaskCountsOnceWhateverIsLostOrLate) {
  const std::optional<std::uint64_t> chosen = environment_number("FARO_SEED");
  int recomputations = 0;
  for (std::uint64_t seed = chosen.value_or(0); seed <= chosen.value_or(3000) && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("FARO_SEED={}", seed));
    Simulation simulation(seed);
    EXPECT_EQ(test::error_of([&] { simulation.run(); }), "no error");
    recomputations += simulation.recomputations;
  }
  EXPECT_GT(recomputations, chosen ? -1 : 3000);
}

}  // namespace
}  // namespace faro::detail
