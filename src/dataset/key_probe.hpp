#pragma once

#include <cstdint>
#include <vector>

#include "dataset/engine.hpp"
#include "shuffle/range_bounds.hpp"

namespace faro::detail {

struct KeyProbe {
  /// Only the driver has them.
  std::vector<KeySample> samples;
  /// About how much the whole feed comes to, going by the records that were seen.
  std::uint64_t size_bytes = 0;
};

/// Collective. Runs a stage that reads a few records of each partition, which are enough to cut the keys into
/// `partitions` ranges. The feed's node must be one that `can_probe`.
[[nodiscard]] KeyProbe probe_keys(Engine& engine, const Feed& feed, int partitions);

}  // namespace faro::detail
