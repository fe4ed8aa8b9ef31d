#include "scheduler/cluster.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "shuffle/block_server.hpp"
#include "storage/frame_codec.hpp"

namespace faro::detail {
namespace {

/// Outside the pool: code that is paged in later, MPI's own buffers, control messages and samples.
constexpr std::uint64_t kFixedReserveBytes = 7 * kMiB;
constexpr std::uint64_t kCapPerReserveByte = 24;
/// A thread's stack, its malloc arena and its codec.
constexpr std::uint64_t kReserveBytesPerThread = kCodecBytesPerThread + 256 * kKiB;
/// With less than this each, more threads only spill more.
constexpr std::uint64_t kLeastShareBytes = 8 * kMiB;

std::size_t chunk_bytes_for(std::size_t pool_bytes) {
  return std::clamp<std::size_t>(std::bit_floor(pool_bytes / 128), 32 * kKiB, kMiB);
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
  return std::max(1, static_cast<int>(share + 0.01));
}

int count_processors(const Neighbours& neighbours) {
  std::set<int> processors;
  for (const RankFacts* rank : neighbours) processors.insert(rank->processors.begin(), rank->processors.end());
  return static_cast<int>(processors.size());
}

RankBudget divide_cap(const RankFacts& rank, const Neighbours& neighbours) {
  RankBudget budget{rank.host, rank.memory_setting, "--memory"};
  if (budget.cap_bytes == 0) {
    // The other half is for the page cache, which holds the shuffle files.
    budget.cap_bytes = rank.host_memory.bytes / 2 / neighbours.size();
    budget.cap_source = fmt::format("half of {}, over {} on the host", rank.host_memory.source, neighbours.size());
  }
  budget.cap_bytes = std::max(budget.cap_bytes, Cluster::kLeastCapBytes);

  const std::uint64_t outside = rank.resident_bytes + kFixedReserveBytes + budget.cap_bytes / kCapPerReserveByte;
  const std::uint64_t per_thread = kLeastShareBytes + kReserveBytesPerThread;
  if (budget.cap_bytes < outside + 2 * per_thread) {
    fail("a rank on {} holds {} before it starts work, so --memory {} is too little: try --memory {}", rank.host,
         describe_size(rank.resident_bytes), memory_option(budget.cap_bytes),
         memory_option(2 * rank.resident_bytes + Cluster::kLeastCapBytes));
  }
  std::uint64_t usable = budget.cap_bytes - outside;
  usable -= BlockServer::kBuffers * chunk_bytes_for(usable);
  const int wanted_threads = rank.threads_setting != 0 ? rank.threads_setting : share_of_processors(rank, neighbours);
  const std::uint64_t threads = std::min(static_cast<std::uint64_t>(wanted_threads), usable / per_thread);
  budget.host_cores = count_processors(neighbours);
  budget.threads = static_cast<int>(threads);
  budget.pool_bytes = usable - threads * kReserveBytesPerThread;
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
  Cluster cluster;
  for (const auto& [host, neighbours] : hosts) {
    cluster.scratch_free_bytes += neighbours.front()->scratch_free_bytes;
    cluster.memory_bytes += neighbours.front()->host_memory.bytes;
  }
  for (const RankFacts& rank : facts) cluster.ranks.push_back(divide_cap(rank, hosts[rank.host]));
  return cluster;
}

int Cluster::total_threads() const {
  int threads = 0;
  for (const RankBudget& rank : ranks) threads += rank.threads;
  return threads;
}

std::size_t Cluster::share_bytes() const { return least(ranks, &RankBudget::share_bytes); }
std::size_t Cluster::pool_bytes() const { return least(ranks, &RankBudget::pool_bytes); }
std::uint64_t Cluster::cap_bytes() const { return least(ranks, &RankBudget::cap_bytes); }
std::size_t Cluster::chunk_bytes() const { return chunk_bytes_for(pool_bytes()); }
std::size_t Cluster::longest_record_bytes() const { return std::min(cap_bytes() / 8, kLongestRecordBytes); }

}  // namespace faro::detail
