#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "scheduler/stage.hpp"

namespace faro::detail {

/// The tasks of a stage that have not been launched, and who should have each.
class TaskQueue {
 public:
  TaskQueue(const Stage& stage, int ranks) : stage_(stage), lanes_(static_cast<std::size_t>(ranks)) {}

  /// Unless the stage pins the task, it goes to `rank`, or for kAnyRank to where the stage would have it.
  void add(int partition, int rank = Placement::kAnyRank);

  /// The first partition that is meant for `rank` or for anyone. Failing that, one that would rather be elsewhere.
  [[nodiscard]] std::optional<int> take(int rank);

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct Lane {
    std::deque<int> pinned;
    std::deque<int> preferred;
  };

  const Stage& stage_;
  std::vector<Lane> lanes_;
  std::deque<int> anywhere_;
  std::size_t size_ = 0;
  /// The lanes before this one have nothing left to steal.
  std::size_t victim_ = 0;
};

}  // namespace faro::detail
