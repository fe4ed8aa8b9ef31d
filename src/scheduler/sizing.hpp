#pragma once

#include <cstdint>

#include "base/config.hpp"
#include "cluster/cluster.hpp"
#include "shuffle/key_sampler.hpp"
#include "shuffle/shuffle_block_fetcher.hpp"

namespace faro::detail {

/// Turns the size of the data, the cap and the cores into task counts. Its answers are the same on every rank.
class Sizing {
 public:
  Sizing(const Config& config, const Cluster& cluster);

  /// How much of an input of this size each map task reads.
  [[nodiscard]] std::uint64_t split_bytes(std::uint64_t input_bytes) const;

  /// Unless a setting fixes it, a multiple of `multiple`, and if that allows, of the ranks too.
  [[nodiscard]] int partition_count(std::uint64_t shuffle_bytes, int multiple) const;

  /// How much a rank's files of a shuffle should have for each partition, if they must be merged to get it. Otherwise
  /// zero.
  [[nodiscard]] std::uint64_t merged_read_bytes(std::uint64_t shuffle_bytes, int maps, int partitions) const;

  /// For a rank whose tasks each have `share_bytes`.
  [[nodiscard]] FetchLimits fetch_limits(std::size_t share_bytes) const;

  /// For a map task that has `fraction` of the input of a sort into `partitions`.
  [[nodiscard]] KeySampler::Limits sample_limits(int partitions, double fraction) const;
  /// The same, where each sample costs a read of an input of `input_bytes`.
  [[nodiscard]] KeySampler::Limits probe_limits(std::uint64_t input_bytes, int partitions, double fraction) const;

  /// For files that other hosts will fetch.
  [[nodiscard]] Codec shuffle_codec(std::uint64_t shuffle_bytes) const;
  /// For files that are read mostly where they were written.
  [[nodiscard]] Codec spool_codec(std::uint64_t size_bytes) const;
  [[nodiscard]] Codec spill_codec(std::uint64_t shuffle_bytes) const;

 private:
  [[nodiscard]] std::uint64_t automatic_partition_count(std::uint64_t shuffle_bytes) const;
  [[nodiscard]] KeySampler::Limits limits_for(int partitions, int usual_per_partition, double fraction) const;
  [[nodiscard]] bool is_link_slower_than_zstd() const;

  const Config& config_;
  const Cluster& cluster_;
  const std::uint64_t threads_;
  const std::uint64_t share_bytes_;
  const std::uint64_t pool_bytes_;
  const std::uint64_t cap_bytes_;
};

}  // namespace faro::detail
