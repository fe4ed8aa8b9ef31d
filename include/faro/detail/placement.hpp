#pragma once

#include <cstdint>

namespace faro::detail {

/// Where a task should run.
struct Placement {
  static constexpr int kAnyRank = -1;

  int rank = kAnyRank;
  /// If not, another rank takes the task when it has nothing of its own to do.
  bool pinned = false;
  /// About how much the task reads, or zero. It tells a task that is slow from one that is large.
  std::uint64_t size_bytes = 0;
};

}  // namespace faro::detail
