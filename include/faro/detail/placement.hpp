#pragma once

namespace faro::detail {

/// Where a task should run.
struct Placement {
  static constexpr int kAnyRank = -1;

  int rank = kAnyRank;
  /// If not, another rank takes the task when it has nothing of its own to do.
  bool pinned = false;
};

}  // namespace faro::detail
