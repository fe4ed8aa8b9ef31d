// Counts the requests and the scratch reads of an even shuffle, from the plan that faro would choose. tests/scale
// charges for them, and tests/cluster compares them with a real run's.
#pragma once

#include <algorithm>
#include <cmath>

#include "scheduler/sizing.hpp"

namespace faro::test {

struct ShuffleModel {
  ShuffleModel(const detail::Config& config, const detail::Cluster& cluster, std::uint64_t input_bytes)
      : bytes(static_cast<double>(input_bytes)), ranks(static_cast<double>(cluster.ranks.size())) {
    const detail::Sizing sizing(config, cluster);
    maps = static_cast<int>(detail::divide_up(input_bytes, sizing.split_bytes(input_bytes)));
    partitions = sizing.partition_count(input_bytes, 1);
    spills = bytes / maps > static_cast<double>(cluster.share_bytes());
    count_files(cluster, static_cast<double>(sizing.merged_read_bytes(input_bytes, maps, partitions)));
    count_fetches(cluster, sizing.fetch_limits(cluster.share_bytes()));
  }

  [[nodiscard]] double reads() const { return merge_reads + fetch_reads; }

  const double bytes;
  const double ranks;
  int maps = 0;
  int partitions = 0;
  /// Whether map tasks pass over the disk once more, and whether a merge does.
  bool spills = false;
  bool merges = false;
  /// Over all ranks.
  double merge_reads = 0;
  double fetch_reads = 0;
  double requests = 0;

 private:
  /// Outputs of small blocks are evicted together, about half a pool at a time. Others each have a file.
  void count_files(const detail::Cluster& cluster, double merged_read_bytes) {
    constexpr double kLargeBlockBytes = 64 * detail::kKiB;
    constexpr double kLeastReadAheadBytes = 64 * detail::kKiB;
    constexpr double kMostReadAheadBytes = 4 * detail::kMiB;
    const double rank_bytes = bytes / ranks;
    const double map_bytes = bytes / maps;
    const bool go_together = map_bytes / partitions < kLargeBlockBytes && !spills;
    const double file_bytes = std::max(map_bytes, go_together ? static_cast<double>(cluster.pool_bytes()) / 2 : 0);
    files_ = std::ceil(rank_bytes / file_bytes);
    has_directories_ = file_bytes > map_bytes;

    merges = files_ > 1 && file_bytes < merged_read_bytes * partitions;
    if (!merges) return;
    const double read_ahead_bytes =
        std::min(static_cast<double>(cluster.share_bytes()) / 8, files_ * kMostReadAheadBytes);
    const double fan_in = std::min({files_, std::ceil(merged_read_bytes * partitions / file_bytes),
                                    std::floor(read_ahead_bytes / kLeastReadAheadBytes)});
    merge_reads = bytes / (read_ahead_bytes / fan_in);
    files_ = std::ceil(files_ / fan_in);
    has_directories_ = true;
  }

  /// A partition that fits a chunk takes one read of each file. Otherwise each chunk reads the directories too.
  void count_fetches(const detail::Cluster& cluster, const detail::FetchLimits& limits) {
    const double share_bytes = bytes / partitions / ranks;
    const std::size_t chunk_bytes =
        limits.buffers_for(static_cast<std::uint64_t>(share_bytes), cluster.ranks.size()).front();
    // The last of several chunks is half full, on average.
    const auto count_chunks = [&](std::size_t size) {
      const double full = share_bytes / static_cast<double>(size);
      return full <= 1 ? 1 : full + 0.5;
    };
    const bool reads_indexes =
        files_ * partitions * sizeof(std::uint64_t) > static_cast<double>(cluster.pool_bytes()) / 16;
    const auto count_reads = [&](double chunks) {
      return (files_ + chunks - 1) * (1 + (chunks > 1 && has_directories_ ? 1 : 0) + (reads_indexes ? 1 : 0));
    };
    const double remote = count_chunks(chunk_bytes);
    const double local = count_chunks(std::min(chunk_bytes, detail::FetchLimits::kMostLocalChunkBytes));
    requests = partitions * (ranks - 1) * remote;
    fetch_reads = partitions * ((ranks - 1) * count_reads(remote) + count_reads(local));
  }

  /// On each rank, once any merge is done.
  double files_ = 0;
  bool has_directories_ = false;
};

}  // namespace faro::test
