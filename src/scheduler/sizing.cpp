#include "scheduler/sizing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/ids.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// Below this, a task costs more to hand out than to run.
constexpr std::uint64_t kLeastTaskBytes = 256 * kKiB;
constexpr std::uint64_t kMostSplitBytes = 128 * kMiB;
/// Past this many partitions, small blocks cost more than sorting in cache saves.
constexpr std::uint64_t kMostSmallPartitions = 1024;
/// Every rank keeps a status for each map and an entry for each partition, so the pool bounds their numbers.
constexpr std::uint64_t kPoolBytesPerMap = 32 * kKiB;
constexpr std::uint64_t kPoolBytesPerPartition = 4 * kKiB;
/// A read from the page cache costs about as much as copying the first of these, and a seek as reading the second.
constexpr std::uint64_t kLeastCachedReadBytes = 8 * kKiB;
constexpr std::uint64_t kLeastDiskReadBytes = kMiB;
/// From this cap, a task has room for its longest record beside a window that holds its whole partition.
constexpr std::uint64_t kLeastCapForWideWindow = 256 * kMiB;
/// Enough for a few partitions to come out within a few percent of each other.
constexpr double kFewestSamples = 2000;
constexpr int kSamplesPerPartition = 100;
/// Small partitions get fewer probes. They come out less even, which at their size costs less than the reads would.
constexpr std::uint64_t kInputBytesPerProbe = 64 * kKiB;
constexpr int kFewestProbesPerPartition = 20;
/// The driver holds all samples on its heap, inside the reserve.
constexpr double kCapPerSampleByte = 64;
/// What one thread compresses and then decompresses, and what that usually saves.
constexpr double kZstdBytesPerSecond = 250e6;
constexpr double kFractionSavedByZstd = 0.5;
/// Just above 10 Gbit/s. A faster link is too fast for one short transfer to show its rate.
constexpr double kFastLinkBytesPerSecond = 1.5e9;

}  // namespace

Sizing::Sizing(const Config& config, const Cluster& cluster)
    : config_(config),
      cluster_(cluster),
      threads_(static_cast<std::uint64_t>(cluster.total_threads())),
      share_bytes_(cluster.share_bytes()),
      pool_bytes_(cluster.pool_bytes()),
      cap_bytes_(cluster.cap_bytes()) {}

std::uint64_t Sizing::split_bytes(std::uint64_t input_bytes) const {
  if (config_.split_bytes) return *config_.split_bytes;
  // A third of a share, since keys and headers may double the input, and a map task should not spill.
  const std::uint64_t for_memory = divide_up(input_bytes, std::min(share_bytes_ / 3, kMostSplitBytes));
  const std::uint64_t for_cores = std::min(2 * threads_, input_bytes / kLeastTaskBytes);
  // A status may also need a bit for each block, and those may fill an eighth of the pool.
  const std::uint64_t most_maps = pool_bytes_ / std::max(kPoolBytesPerMap, automatic_partition_count(input_bytes));
  std::uint64_t splits =
      std::clamp<std::uint64_t>(std::max(for_memory, for_cores), 1, std::max(2 * threads_, most_maps));
  if (splits > threads_) splits = round_up(splits, threads_);
  return std::max<std::uint64_t>(divide_up(input_bytes, splits), 1);
}

std::uint64_t Sizing::automatic_partition_count(std::uint64_t shuffle_bytes) const {
  const std::uint64_t small = divide_up(shuffle_bytes, std::min(config_.partition_bytes, share_bytes_ / 4));
  const std::uint64_t for_memory = divide_up(shuffle_bytes, share_bytes_ / 3);
  const std::uint64_t for_cores = std::clamp(shuffle_bytes / kLeastTaskBytes, threads_, 4 * threads_);
  return std::min(std::max({std::min(small, kMostSmallPartitions), for_memory, for_cores}),
                  std::max(4 * threads_, pool_bytes_ / kPoolBytesPerPartition));
}

int Sizing::partition_count(std::uint64_t shuffle_bytes, int multiple) const {
  if (config_.partitions) return *config_.partitions;
  const std::uint64_t count = automatic_partition_count(shuffle_bytes);
  const auto step = static_cast<std::uint64_t>(multiple);
  const std::uint64_t even_step = std::lcm(step, cluster_.ranks.size());
  return static_cast<int>(
      std::min<std::uint64_t>(round_up(count, even_step <= count ? even_step : step), kMaxPartitions));
}

std::uint64_t Sizing::merged_read_bytes(std::uint64_t shuffle_bytes, int maps, int partitions) const {
  const bool outgrows_page_cache = shuffle_bytes > cluster_.memory_bytes / 2;
  const std::uint64_t read_bytes =
      config_.store_read_bytes.value_or(outgrows_page_cache ? kLeastDiskReadBytes : kLeastCachedReadBytes);
  const std::uint64_t in_memory = std::min(config_.store_memory_bytes.value_or(pool_bytes_), pool_bytes_ / 2);
  const bool has_files = shuffle_bytes / cluster_.ranks.size() > in_memory;
  const std::uint64_t blocks = static_cast<std::uint64_t>(maps) * static_cast<std::uint64_t>(partitions);
  return has_files && blocks != 0 && shuffle_bytes / blocks < read_bytes ? read_bytes : 0;
}

FetchLimits Sizing::fetch_limits(std::size_t share_bytes) const {
  // A partition is planned for a third of a share at most. Only with many ranks does a task use so much of a window.
  const std::size_t window_bytes = cap_bytes_ >= kLeastCapForWideWindow ? share_bytes * 2 / 5 : share_bytes / 8;
  return {std::min<std::size_t>(config_.fetch_max_bytes.value_or(window_bytes), window_bytes), cluster_.chunk_bytes(),
          static_cast<std::size_t>(config_.fetch_max_blocks)};
}

KeySampler::Limits Sizing::sample_limits(int partitions, double fraction) const {
  return limits_for(partitions, kSamplesPerPartition, fraction);
}

KeySampler::Limits Sizing::probe_limits(std::uint64_t input_bytes, int partitions, double fraction) const {
  const std::uint64_t probes = input_bytes / static_cast<std::uint64_t>(partitions) / kInputBytesPerProbe;
  return limits_for(
      partitions, static_cast<int>(std::clamp<std::uint64_t>(probes, kFewestProbesPerPartition, kSamplesPerPartition)),
      fraction);
}

KeySampler::Limits Sizing::limits_for(int partitions, int usual_per_partition, double fraction) const {
  const double per_partition = config_.samples_per_partition.value_or(usual_per_partition);
  const double samples = std::max(partitions * per_partition, kFewestSamples);
  const double bytes = static_cast<double>(cap_bytes_) / kCapPerSampleByte;
  return {static_cast<std::size_t>(std::ceil(fraction * std::min(samples, bytes / sizeof(KeySample)))),
          static_cast<std::size_t>(std::ceil(fraction * bytes))};
}

Codec Sizing::shuffle_codec(std::uint64_t shuffle_bytes) const {
  return config_.shuffle_codec.value_or(is_link_slower_than_zstd() ? Codec::kZstd : spool_codec(shuffle_bytes));
}

Codec Sizing::spool_codec(std::uint64_t size_bytes) const {
  // zstd costs several times what the sort does. It pays once the files outgrow the page cache, or would fill scratch.
  const bool pays = size_bytes > cluster_.memory_bytes / 2 || size_bytes > cluster_.scratch_free_bytes / 2;
  return config_.shuffle_codec.value_or(pays ? Codec::kZstd : Codec::kNone);
}

Codec Sizing::spill_codec(std::uint64_t shuffle_bytes) const {
  return config_.spill_codec.value_or(spool_codec(shuffle_bytes));
}

bool Sizing::is_link_slower_than_zstd() const {
  const auto link = static_cast<double>(cluster_.link_bytes_per_second);
  if (link == 0 || link > kFastLinkBytesPerSecond) return false;
  // For each byte of a host's map outputs: the time that its link is spared, against the time that its threads spend.
  const auto hosts = static_cast<double>(cluster_.hosts);
  const double spared_seconds = kFractionSavedByZstd * (hosts - 1) / hosts / link;
  return spared_seconds > hosts / static_cast<double>(threads_) / kZstdBytesPerSecond;
}

}  // namespace faro::detail
