#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/ids.hpp"
#include "base/sizes.hpp"

namespace faro::detail {

/// Which shuffles a task has read, and from whom. Peers are counted in at most kMostGroups runs of neighbouring ranks,
/// so that neither a task's report nor the driver's table grows with the job.
struct FetchTally {
  static constexpr std::size_t kMostGroups = 64;

  std::vector<ShuffleId> shuffles;
  std::vector<std::uint64_t> bytes_by_group;

  [[nodiscard]] static std::size_t ranks_per_group(std::size_t ranks) { return divide_up(ranks, kMostGroups); }

  void add(ShuffleId shuffle, int peer, int ranks, std::uint64_t bytes) {
    if (std::ranges::find(shuffles, shuffle) == shuffles.end()) shuffles.push_back(shuffle);
    const std::size_t group = static_cast<std::size_t>(peer) / ranks_per_group(static_cast<std::size_t>(ranks));
    if (group >= bytes_by_group.size()) bytes_by_group.resize(group + 1);
    bytes_by_group[group] += bytes;
  }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffles& bytes_by_group;
  }
};

}  // namespace faro::detail
