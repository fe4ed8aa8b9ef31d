#include "cluster/cluster.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "memory/memory_pool.hpp"
#include "storage/frame_codec.hpp"

namespace faro::detail {
namespace {

/// Outside the pool: code that is paged in later, MPI's own buffers, control messages and samples.
constexpr std::uint64_t kFixedReserveBytes = 7 * kMiB;
constexpr std::uint64_t kCapPerReserveByte = 24;
/// What is in use of the reserve even while one task works alone on a large record.
constexpr std::uint64_t kBusyReserveBytes = 1536 * kKiB;
/// A thread's stack, its malloc arena, its codec and its parsers.
constexpr std::uint64_t kReserveBytesPerThread = kCodecBytesPerThread + 448 * kKiB;
/// With less than this each, more threads only spill more.
constexpr std::uint64_t kLeastShareBytes = 8 * kMiB;

constexpr std::size_t kLeastChunkBytes = 32 * kKiB;
constexpr std::size_t kUsualChunkBytes = kMiB;
/// A rank's requests share a connection with the chunks that it serves, and while they wait behind those, its peers'
/// links stand idle. So on a slow link chunks are small, and few are on their way.
constexpr std::uint64_t kChunksPerSecond = 400;
constexpr int kChunksToOneSlowPeer = 4;
/// A server's memory is cut into at most this many buffers. Eight small chunks in flight get twice the rate of one.
constexpr std::size_t kMostServerBuffers = 8;

/// The size of a server's buffers, where it has the most.
std::size_t smallest_buffer_bytes(std::size_t pool_bytes) {
  // Partitions grow with the pool, and one chunk should hold all that a rank has of one.
  const std::size_t most =
      std::clamp<std::size_t>(std::bit_floor(pool_bytes / 2048), kUsualChunkBytes, 4 * kUsualChunkBytes);
  return std::clamp<std::size_t>(std::bit_floor(pool_bytes / 128), kLeastChunkBytes, most);
}

bool has_slow_link(const Cluster& cluster) {
  return cluster.link_bytes_per_second != 0 && cluster.link_bytes_per_second < kChunksPerSecond * kUsualChunkBytes;
}

using Neighbours = std::vector<const RankFacts*>;

/// Each of the rank's processors is shared among the ranks that may run on it.
int share_of_processors(const RankFacts& rank, const Neighbours& neighbours) {
  double share = 0;
  for (const int processor : rank.processors) {
    share += 1.0 / static_cast<double>(std::ranges::count_if(neighbours, [&](const RankFacts* other) {
               return std::ranges::binary_search(other->processors, processor);
             }));
  }
  if (rank.host_processors != 0) share = std::min(share, rank.host_processors / static_cast<double>(neighbours.size()));
  return std::max(1, static_cast<int>(share + 0.01));
}

int count_processors(const Neighbours& neighbours) {
  std::set<int> processors;
  for (const RankFacts* rank : neighbours) processors.insert(rank->processors.begin(), rank->processors.end());
  return static_cast<int>(processors.size());
}

const ScratchFacts* scratch_on(Medium medium, const RankFacts& rank) {
  const auto found = std::ranges::find(rank.scratch, medium, &ScratchFacts::medium);
  return found != rank.scratch.end() ? &*found : nullptr;
}

std::uint64_t free_bytes_on(Medium medium, const RankFacts& rank) {
  std::uint64_t total = 0;
  for (const ScratchFacts& scratch : rank.scratch) total += scratch.medium == medium ? scratch.free_bytes : 0;
  return total;
}

std::map<std::string, std::uint64_t> caps_by_host(const std::vector<RankBudget>& ranks) {
  std::map<std::string, std::uint64_t> caps;
  for (const RankBudget& rank : ranks) caps[rank.host] += rank.cap_bytes;
  return caps;
}

/// Stacks and heaps may take a third of what a rank may still map.
std::uint64_t wanted_threads(const RankFacts& rank, const Neighbours& neighbours) {
  auto threads = static_cast<std::uint64_t>(rank.threads_setting != 0 ? rank.threads_setting
                                                                      : share_of_processors(rank, neighbours));
  for (const MappingLimit& limit : rank.mapping_limits) {
    threads = std::clamp<std::uint64_t>(limit.spare_bytes / 3 / limit.thread_bytes, 1, threads);
  }
  return threads;
}

std::uint64_t room_beside_threads(const MappingLimit& limit, std::uint64_t threads) {
  return limit.spare_bytes - std::min(threads * limit.thread_bytes, limit.spare_bytes);
}

RankBudget divide_cap(const RankFacts& rank, const Neighbours& neighbours) {
  RankBudget budget{rank.host, rank.memory_setting, "--memory"};
  const std::uint64_t most_threads = wanted_threads(rank, neighbours);
  if (budget.cap_bytes == 0) {
    // The rest is for the shuffle files. The page cache gives way when memory is short, but a tmpfs cannot.
    const bool has_tmpfs = scratch_on(Medium::kMemory, rank) != nullptr;
    budget.cap_bytes = rank.host_memory.bytes / (has_tmpfs ? 4 : 2) / neighbours.size();
    budget.cap_source = fmt::format("{} of {}, for {}{}", has_tmpfs ? "a quarter" : "half", rank.host_memory.source,
                                    counted(neighbours.size(), "rank"), has_tmpfs ? "; scratch is in memory" : "");
    // The other half is for short-lived threads, and for what MPI and the caller's functions map later.
    for (const MappingLimit& limit : rank.mapping_limits) {
      const std::uint64_t half = room_beside_threads(limit, most_threads) / 2;
      if (half < budget.cap_bytes) budget = {rank.host, half, fmt::format("half of what {} leaves", limit.source)};
    }
  }
  if (budget.cap_bytes < Cluster::kLeastCapBytes) {
    budget.cap_bytes = Cluster::kLeastCapBytes;
    budget.cap_source = "the least there is, raised from " + budget.cap_source;
  }

  const std::uint64_t outside = rank.resident_bytes + kFixedReserveBytes + budget.cap_bytes / kCapPerReserveByte;
  const std::uint64_t per_thread = kLeastShareBytes + kReserveBytesPerThread;
  if (budget.cap_bytes < outside + 2 * per_thread) {
    fail(kOutOfMemory, "a rank on {} holds {} before it starts work, so --memory {} is too little: try --memory {}",
         rank.host, describe_size(rank.resident_bytes), memory_option(budget.cap_bytes),
         memory_option(2 * rank.resident_bytes + Cluster::kLeastCapBytes));
  }
  std::uint64_t usable = budget.cap_bytes - outside;
  usable -= kMostServerBuffers * smallest_buffer_bytes(usable);
  const std::uint64_t threads = std::min(most_threads, usable / per_thread);
  budget.host_cores = count_processors(neighbours);
  budget.threads = static_cast<int>(threads);
  budget.pool_bytes = usable - threads * kReserveBytesPerThread;
  budget.ceiling_bytes = budget.cap_bytes - rank.resident_bytes - kBusyReserveBytes;
  return budget;
}

template <class Measure>
std::uint64_t least(const std::vector<RankBudget>& ranks, Measure measure) {
  return std::invoke(measure, *std::ranges::min_element(ranks, {}, measure));
}

}  // namespace

Cluster Cluster::divide(const std::vector<RankFacts>& facts) {
  std::map<std::string, Neighbours> hosts;
  for (const RankFacts& rank : facts) hosts[rank.host].push_back(&rank);
  Cluster cluster{.hosts = hosts.size()};
  for (const RankFacts& rank : facts) cluster.ranks.push_back(divide_cap(rank, hosts[rank.host]));

  // Every host sees the same network file system, so its room counts once.
  cluster.scratch_free_bytes = free_bytes_on(Medium::kNetwork, facts.front());
  for (const auto& [host, caps_bytes] : caps_by_host(cluster.ranks)) {
    const RankFacts& rank = *hosts[host].front();
    const std::uint64_t spare_bytes = rank.host_memory.bytes - std::min(caps_bytes, rank.host_memory.bytes);
    const std::uint64_t tmpfs_bytes = free_bytes_on(Medium::kMemory, rank);
    cluster.scratch_free_bytes += free_bytes_on(Medium::kLocalDisk, rank) + std::min(tmpfs_bytes, spare_bytes);
    cluster.memory_bounds_scratch |= spare_bytes < tmpfs_bytes;
    cluster.memory_bytes += rank.host_memory.bytes;
  }
  return cluster;
}

std::vector<std::string> Cluster::warnings(const std::vector<RankFacts>& facts) const {
  std::vector<std::string> warnings;
  const auto remote = std::ranges::find_if(facts, std::bind_front(scratch_on, Medium::kNetwork));
  if (remote != facts.end()) {
    warnings.push_back(fmt::format(
        "the scratch directory {} on {} is on a network file system, which is slow for this and burdens its other "
        "users: name a local disk with --scratch",
        scratch_on(Medium::kNetwork, *remote)->path, remote->host));
  }
  const std::map<std::string, std::uint64_t> caps = caps_by_host(ranks);
  const auto crowded = std::ranges::find_if(facts, [&](const RankFacts& rank) {
    return rank.memory_setting == 0 && caps.at(rank.host) > rank.host_memory.bytes;
  });
  if (crowded != facts.end()) {
    warnings.push_back(fmt::format("the ranks on {} need {}, and {} is {}: ask for more memory, or start fewer ranks",
                                   crowded->host, describe_size(caps.at(crowded->host)), crowded->host_memory.source,
                                   describe_size(crowded->host_memory.bytes)));
  }
  for (std::size_t rank = 0; rank < facts.size(); ++rank) {
    for (const MappingLimit& limit : facts[rank].mapping_limits) {
      const std::uint64_t room = room_beside_threads(limit, static_cast<std::uint64_t>(ranks[rank].threads));
      if (ranks[rank].pool_bytes <= room) continue;
      warnings.push_back(fmt::format(
          "{} leaves a rank on {} only {} for a cap of {}, so a large job will run out of memory: raise the limit",
          limit.source, facts[rank].host, describe_size(room), describe_size(ranks[rank].cap_bytes)));
      return warnings;
    }
  }
  return warnings;
}

bool Cluster::is_first_on_host(int rank) const {
  const auto own = ranks.begin() + rank;
  return std::ranges::find(ranks, own->host, &RankBudget::host) == own;
}

int Cluster::total_threads() const {
  int threads = 0;
  for (const RankBudget& rank : ranks) threads += rank.threads;
  return threads;
}

std::size_t Cluster::share_bytes() const { return least(ranks, &RankBudget::share_bytes); }
std::size_t Cluster::pool_bytes() const { return least(ranks, &RankBudget::pool_bytes); }
std::uint64_t Cluster::cap_bytes() const { return least(ranks, &RankBudget::cap_bytes); }

std::size_t Cluster::server_buffers() const {
  // A task asks a rank for one chunk at a time, so few tasks are better served by few buffers that are larger.
  const int fewest_threads = std::ranges::min_element(ranks, {}, &RankBudget::threads)->threads;
  const auto other_threads = static_cast<std::size_t>(total_threads() - fewest_threads);
  if (other_threads == 0 || has_slow_link(*this)) return kMostServerBuffers;
  return std::min(std::bit_ceil(other_threads), kMostServerBuffers);
}

std::size_t Cluster::chunk_bytes() const {
  const std::size_t for_memory = smallest_buffer_bytes(pool_bytes()) * (kMostServerBuffers / server_buffers());
  if (!has_slow_link(*this)) return for_memory;
  return std::clamp(std::bit_floor(link_bytes_per_second / kChunksPerSecond), kLeastChunkBytes, for_memory);
}

int Cluster::chunks_to_one_peer() const {
  return has_slow_link(*this) ? kChunksToOneSlowPeer : std::numeric_limits<int>::max();
}

std::size_t Cluster::longest_record_bytes() const {
  return std::min(MemoryPool::record_room_bytes(cap_bytes()), kLongestRecordBytes);
}

}  // namespace faro::detail
