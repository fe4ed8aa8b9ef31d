// Runs the real scheduler and tracker through a sort of 10 TB, on simulated ranks, with the plan that faro would
// choose. It prints the figures that docs/performance.md gives, beside the model's assumptions.

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/host.hpp"
#include "scheduler/sizing.hpp"
#include "shuffle/range_bounds.hpp"
#include "support/simulated_cluster.hpp"

namespace faro::detail {
namespace {

constexpr double kInputBytes = 10e12;
constexpr std::size_t kRanksOnHost = 16;
constexpr double kTaskBytesPerSecond = 150e6;
constexpr double kLinkBytesPerSecond = 1.25e9;
constexpr double kLatencySeconds = 1e-3;

class SimulatedSort {
 public:
  explicit SimulatedSort(std::size_t ranks)
      : world(make_cluster(ranks), {}, std::bind_front(&SimulatedSort::play_rank, this)) {}

  void run() {
    const Sizing sizing(world.config, world.cluster);
    const auto bytes = static_cast<std::uint64_t>(kInputBytes);
    maps = static_cast<int>(divide_up(bytes, sizing.split_bytes(bytes)));
    partitions = sizing.partition_count(bytes, 1);
    block_bytes = kInputBytes / maps / partitions;
    const std::vector<std::uint64_t> blocks(static_cast<std::size_t>(partitions),
                                            static_cast<std::uint64_t>(block_bytes));
    for (int rank = 0; rank < world.endpoint.size(); ++rank)
      statuses_.emplace_back(rank, blocks, world.config.detailed_status_limit);
    std::vector<KeySample> samples = random_samples(sizing.probe_limits(bytes, partitions, 1).samples);

    const std::uint64_t start_ns = thread_cpu_ns();
    const Stage sample{.name = "sample", .tasks = maps};
    world.scheduler.run({kSample, &sample});
    world.message_bytes += encode(samples).size();
    broadcast(encode(choose_bounds(std::move(samples), partitions, EqualKeys::kMayBeSplit)));
    const Stage map{.name = "map", .tasks = maps, .shuffle = 0};
    world.scheduler.run({kMap, &map});
    broadcast(encode(world.tracker.partition_bytes(0, partitions)));
    const Stage reduce{.name = "reduce", .tasks = partitions};
    world.scheduler.run({kReduce, &reduce});
    cpu_seconds = static_cast<double>(thread_cpu_ns() - start_ns) / 1e9;
  }

  /// A wave asks each peer once for all that it has of the wave's blocks.
  [[nodiscard]] double requests_per_reducer() {
    const auto wave =
        static_cast<std::size_t>(static_cast<double>(std::bit_floor(world.config.fetch_max_bytes / 5)) / block_bytes);
    std::set<std::pair<std::size_t, int>> requests;
    for (const auto& [map, rank] : world.tracker.locate(0, {0, maps}, {0, 1}))
      requests.emplace(static_cast<std::size_t>(map) / wave, rank);
    return static_cast<double>(requests.size());
  }

  test::SimulatedCluster world;
  int maps = 0;
  int partitions = 0;
  double block_bytes = 0;
  double cpu_seconds = 0;

 private:
  enum : StageId { kSample, kMap, kReduce };

  static Cluster make_cluster(std::size_t ranks) {
    std::vector<RankFacts> facts;
    while (facts.size() < ranks)
      facts.push_back({std::to_string(facts.size() / kRanksOnHost), {0}, {64 * kGiB, "RAM"}, kGiB, 1, 20 * kMiB});
    return Cluster::divide(facts);
  }

  std::vector<KeySample> random_samples(std::size_t count) {
    std::vector<KeySample> samples(count);
    for (KeySample& sample : samples) sample = {fmt::format("{:x<100}", random_()), {}, 1};
    return samples;
  }

  void broadcast(const std::string& decision) {
    world.messages += 2 * statuses_.size();
    world.message_bytes += decision.size() * statuses_.size();
  }

  void ask_for_page(int rank) {
    world.deliver(rank, MessageType::kGetMapStatuses, encode(GetMapStatuses{0, known_maps_[rank]}));
  }

  /// Only the first rank to get a page decodes it, since this thread's time counts as the driver's.
  void take_page(int rank, std::string page) {
    std::size_t& size = page_sizes_[known_maps_[rank]];
    if (size == 0) size = decode<MapStatusPage>(std::move(page)).statuses.size();
    known_maps_[rank] += size;
    if (std::cmp_less(known_maps_[rank], maps)) world.after(2 * kLatencySeconds, [this, rank] { ask_for_page(rank); });
  }

  std::optional<std::string> play_rank(int rank, MessageType type, std::string body) {
    if (type == MessageType::kReply) {
      take_page(rank, std::move(body));
      return std::nullopt;
    }
    if (type != MessageType::kLaunchTask) return std::nullopt;
    const auto index = static_cast<std::size_t>(rank);
    TaskReport report{decode<LaunchTask>(std::move(body)).id, rank};
    if (report.id.stage == kMap) report.output.status = statuses_[index];
    if (report.id.stage == kReduce && !known_maps_.contains(rank)) ask_for_page(rank);
    const double bytes = report.id.stage == kSample ? 0 : kInputBytes / (report.id.stage == kMap ? maps : partitions);
    double& free_at = free_at_[rank];
    free_at = std::max(free_at, world.now + kLatencySeconds) + bytes / kTaskBytesPerSecond * jitter_(random_);
    world.after(free_at + kLatencySeconds - world.now,
                [this, report] { world.deliver(report.rank, MessageType::kTaskReport, encode(report)); });
    return std::nullopt;
  }

  std::mt19937_64 random_{1};
  std::uniform_real_distribution<double> jitter_{0.9, 1.1};
  std::vector<MapStatus> statuses_;
  std::map<int, std::size_t> known_maps_;
  std::map<std::size_t, std::size_t> page_sizes_;
  std::map<int, double> free_at_;
};

class TenTerabytes : public testing::TestWithParam<std::size_t> {};

TEST_P(TenTerabytes, TheDriverStaysInsideItsCapAndSendsAFewMessagesForEachTask) {
  SimulatedSort sort(GetParam());
  sort.run();
  const test::SimulatedCluster& world = sort.world;
  EXPECT_LT(peak_resident_bytes(), kGiB);
  EXPECT_LT(world.messages, 5 * static_cast<std::uint64_t>(sort.maps + sort.partitions));

  const double link_seconds = static_cast<double>(world.message_bytes) / kLinkBytesPerSecond;
  const double requests = sort.requests_per_reducer();
  fmt::print(
      "{} ranks: {} maps, {} partitions, {:.0f} s. Driver: {}, {} messages, {:.2f} s of CPU, {:.2f} s of link, "
      "{:.2f}% in all. Fetches: {:.0f} million of {:.0f} kB\n",
      GetParam(), sort.maps, sort.partitions, world.now, describe_size(peak_resident_bytes()), world.messages,
      sort.cpu_seconds, link_seconds, 100 * (sort.cpu_seconds + link_seconds) / world.now,
      requests * sort.partitions / 1e6, sort.block_bytes * sort.maps / requests / 1e3);
}

INSTANTIATE_TEST_SUITE_P(Ranks, TenTerabytes, testing::Values(64, 256, 1024), testing::PrintToStringParamName());

}  // namespace
}  // namespace faro::detail
