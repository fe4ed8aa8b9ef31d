// Runs the real scheduler and tracker through sorts of 10 and 100 TB, on simulated ranks, with the plan that faro would
// choose. It prints the figures that docs/performance.md gives, beside the model's assumptions.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "base/host.hpp"
#include "shuffle/range_bounds.hpp"
#include "support/shuffle_model.hpp"
#include "support/simulated_cluster.hpp"

namespace faro::detail {
namespace {

constexpr int kThreadsOnHost = 16;
constexpr double kTaskBytesPerSecond = 150e6;
constexpr double kLinkBytesPerSecond = 1.25e9;
constexpr double kLatencySeconds = 1e-3;
/// Of a thread's time, to send a message and to take it.
constexpr double kMessageSeconds = 20e-6;
constexpr double kSlowness = 5;

/// Each host has one, for scratch.
struct Disk {
  const char* name;
  double read_seconds;
  double bytes_per_second;
};
constexpr Disk kSsd{"SSD", 20e-6, 2e9};
constexpr Disk kSpinningDisk{"spinning disk", 8e-3, 200e6};

struct Job {
  double input_bytes = 10e12;
  std::size_t ranks = 1024;
  int threads = 1;
  std::uint64_t cap_bytes = kGiB;
  Disk disk = kSsd;
  /// Whether the tasks of one rank in 64 take kSlowness times as long.
  bool has_slow_ranks = false;
  const char* speculation = "all";
};

class SimulatedSort {
 public:
  explicit SimulatedSort(const Job& job)
      : job(job),
        world(make_cluster(job), Settings{}.set("task.speculation", job.speculation),
              std::bind_front(&SimulatedSort::play_rank, this)),
        model(world.config, world.cluster, static_cast<std::uint64_t>(job.input_bytes)),
        ranks_(job.ranks) {
    const std::vector<std::uint64_t> blocks(static_cast<std::size_t>(model.partitions),
                                            static_cast<std::uint64_t>(model.bytes / model.maps / model.partitions));
    for (int rank = 0; SimulatedRank & each : ranks_)
      each.status = {rank++, blocks, world.config.detailed_status_limit};
    run();
  }

  /// Of the job's time: the driver's thread, and its messages on the link.
  [[nodiscard]] double driver_percent() const {
    return 100 * (cpu_seconds_ + static_cast<double>(world.message_bytes) / kLinkBytesPerSecond) / world.now;
  }

  void print() const {
    fmt::print(
        "{:.0f} TB, {} ranks of {} threads, {}{}: {} maps, {} partitions, {:.0f} s. {:.1f} million requests, {:.1f} "
        "million reads, "
        "of which fetches {:.0f} kB. Driver: {}, {} messages, {:.2f}% of the time\n",
        model.bytes / 1e12, job.ranks, job.threads, job.disk.name,
        job.has_slow_ranks ? fmt::format(", slow ranks, speculation {}", job.speculation) : "", model.maps,
        model.partitions, world.now, model.requests / 1e6, model.reads() / 1e6, model.bytes / model.fetch_reads / 1e3,
        describe_size(peak_resident_bytes()), world.messages, driver_percent());
  }

  const Job job;
  test::SimulatedCluster world;
  const test::ShuffleModel model;

 private:
  enum : StageId { kSample, kMap, kMerge, kReduce };

  struct SimulatedRank {
    MapStatus status;
    int written_maps = 0;
    std::optional<std::size_t> known_maps;
    /// When each running attempt began, by its stage and partition.
    std::map<std::pair<StageId, int>, double> running;
    std::deque<TaskId> waiting;
  };

  void run() {
    const auto bytes = static_cast<std::uint64_t>(model.bytes);
    std::vector<KeySample> samples(
        Sizing(world.config, world.cluster).probe_limits(bytes, model.partitions, 1).samples);
    for (KeySample& sample : samples) sample = {fmt::format("{:x<100}", random_()), {}, 1};

    const std::uint64_t start_ns = thread_cpu_ns();
    run_stage(kSample, {.name = "sample", .tasks = model.maps});
    for (const KeySample& sample : samples) world.message_bytes += sizeof sample + sample.key.size();
    broadcast(encode(choose_bounds(std::move(samples), model.partitions, EqualKeys::kMayBeSplit)));
    run_stage(kMap, {.name = "map", .tasks = model.maps, .shuffle = 0});
    broadcast(encode(world.tracker.partition_bytes(0, model.partitions)));
    if (model.merges)
      run_stage(kMerge, {.name = "merge", .tasks = world.endpoint.size(), .place = [](int rank) {
                           return Placement{rank, true};
                         }});
    run_stage(kReduce, {.name = "reduce", .tasks = model.partitions});
    cpu_seconds_ = static_cast<double>(thread_cpu_ns() - start_ns) / 1e9;
  }

  void run_stage(StageId id, const Stage& stage) { world.scheduler.run({id, &stage}); }

  static Cluster make_cluster(const Job& job) {
    std::vector<RankFacts> facts;
    while (facts.size() < job.ranks) {
      const std::size_t host = facts.size() * static_cast<std::size_t>(job.threads) / kThreadsOnHost;
      facts.push_back({std::to_string(host), {0}, {64 * kGiB, "RAM"}, job.cap_bytes, job.threads, 20 * kMiB});
    }
    return Cluster::divide(facts);
  }

  void broadcast(const std::string& decision) {
    world.messages += 2 * job.ranks;
    world.message_bytes += decision.size() * job.ranks;
  }

  /// Nothing overlaps, and a host's tasks have equal parts of its disk and its link. A rank serves as much as it
  /// fetches, so a reduce task is charged for the reads that it causes elsewhere.
  [[nodiscard]] double task_seconds(StageId stage, const SimulatedRank& rank) const {
    const auto on_disk = [&](double bytes, double reads) {
      return bytes / job.disk.bytes_per_second + reads * job.disk.read_seconds;
    };
    const double map_bytes = model.bytes / model.maps;
    if (stage == kSample) return 0;
    if (stage == kMap)
      return map_bytes / kTaskBytesPerSecond + kThreadsOnHost * on_disk(map_bytes * (model.spills ? 3 : 1), 0);
    if (stage == kMerge) {
      const double tasks_on_host = static_cast<double>(kThreadsOnHost) / job.threads;
      return rank.written_maps * tasks_on_host * on_disk(2 * map_bytes, model.merge_reads / model.maps);
    }
    return (model.bytes / kTaskBytesPerSecond + 2 * model.requests * kMessageSeconds +
            kThreadsOnHost * (on_disk(model.bytes, model.fetch_reads) + model.bytes / kLinkBytesPerSecond)) /
           model.partitions;
  }

  std::optional<std::string> play_rank(int number, MessageType type, std::string body) {
    SimulatedRank& rank = ranks_[static_cast<std::size_t>(number)];
    if (type == MessageType::kReply) {
      take_page(number, std::move(body));
    } else if (type == MessageType::kCancelTask) {
      end_task(number, decode<TaskId>(std::move(body)), false);
    } else if (type == MessageType::kLaunchTask) {
      rank.waiting.push_back(decode<LaunchTask>(std::move(body)).id);
      start_task(number);
    }
    return std::nullopt;
  }

  void start_task(int number) {
    SimulatedRank& rank = ranks_[static_cast<std::size_t>(number)];
    if (rank.waiting.empty() || std::cmp_equal(rank.running.size(), job.threads)) return;
    const TaskId id = rank.waiting.front();
    rank.waiting.pop_front();
    rank.running[{id.stage, id.partition}] = world.now;
    if (id.stage == kReduce && !rank.known_maps) {
      rank.known_maps = 0;
      ask_for_page(number);
    }
    const double slowness = job.has_slow_ranks && number % 64 == 63 ? kSlowness : 1;
    world.after(kLatencySeconds + task_seconds(id.stage, rank) * slowness * jitter_(random_),
                [this, number, id] { end_task(number, id, true); });
  }

  void end_task(int number, TaskId id, bool has_succeeded) {
    SimulatedRank& rank = ranks_[static_cast<std::size_t>(number)];
    const auto attempt = rank.running.extract({id.stage, id.partition});
    if (!attempt && std::erase(rank.waiting, id) == 0) return;
    TaskReport report{id, number};
    if (has_succeeded) report.run_ns = static_cast<std::uint64_t>((world.now - attempt.mapped()) * 1e9);
    if (!has_succeeded) report.failure.kind = TaskFailure::Kind::kFinal;
    if (has_succeeded && id.stage == kMap) {
      report.output.status = rank.status;
      ++rank.written_maps;
    }
    world.after(kLatencySeconds,
                [this, report] { world.deliver(report.rank, MessageType::kTaskReport, encode(report)); });
    start_task(number);
  }

  void ask_for_page(int number) {
    world.deliver(number, MessageType::kGetMapStatuses,
                  encode(GetMapStatuses{0, *ranks_[static_cast<std::size_t>(number)].known_maps}));
  }

  /// Only the first rank to get a page decodes it, since this thread's time counts as the driver's.
  void take_page(int number, std::string page) {
    std::size_t& known_maps = *ranks_[static_cast<std::size_t>(number)].known_maps;
    std::size_t& size = page_sizes_[known_maps];
    if (size == 0) size = decode<MapStatusPage>(std::move(page)).statuses.size();
    known_maps += size;
    if (std::cmp_less(known_maps, model.maps))
      world.after(2 * kLatencySeconds, [this, number] { ask_for_page(number); });
  }

  std::mt19937_64 random_{1};
  std::uniform_real_distribution<double> jitter_{0.9, 1.1};
  std::vector<SimulatedRank> ranks_;
  std::map<std::size_t, std::size_t> page_sizes_;
  double cpu_seconds_ = 0;
};

TEST(TenTerabytes, TakeFewRequestsAndReadsAndOneMorePassOverTheDisk) {
  for (const Disk& disk : {kSsd, kSpinningDisk}) {
    const SimulatedSort sort({.disk = disk});
    sort.print();
    EXPECT_LE(sort.model.reads(), 40e6);
    EXPECT_LE(sort.model.requests, 40e6);
    EXPECT_FALSE(sort.model.spills && sort.model.merges);
    EXPECT_LT(sort.world.messages, 5 * static_cast<std::uint64_t>(sort.model.maps + sort.model.partitions));
  }
  EXPECT_LT(peak_resident_bytes(), kGiB);
}

TEST(TenTerabytes, SlowRanksAreOvertaken) {
  const double usual_seconds = SimulatedSort({}).world.now;
  const SimulatedSort overtaken({.has_slow_ranks = true});
  const SimulatedSort awaited({.has_slow_ranks = true, .speculation = "off"});
  overtaken.print();
  awaited.print();
  EXPECT_LE(overtaken.world.now, 1.25 * usual_seconds);
  EXPECT_LT(overtaken.world.now, awaited.world.now);
}

TEST(HundredTerabytes, ReadsAreLargeAndTheDriverIsSmall) {
  const SimulatedSort sort({.input_bytes = 100e12, .ranks = 256, .threads = 16, .cap_bytes = 16 * kGiB});
  sort.print();
  EXPECT_GE(sort.model.bytes / sort.model.fetch_reads, 256 * kKiB);
  EXPECT_LT(peak_resident_bytes(), kGiB);
}

}  // namespace
}  // namespace faro::detail
