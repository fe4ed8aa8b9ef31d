#include "scheduler/task_queue.hpp"

#include <algorithm>
#include <functional>

namespace faro::detail {

void TaskQueue::add(int partition, int rank) {
  Placement placement = stage_.place ? stage_.place(partition) : Placement{};
  if (!placement.pinned && rank != Placement::kAnyRank) placement = {rank, true};

  std::deque<int>* queue = &anywhere_;
  if (placement.rank != Placement::kAnyRank) {
    // A plan from a checkpoint may name a rank that this run does not have.
    Lane& lane = lanes_[static_cast<std::size_t>(placement.rank) % lanes_.size()];
    queue = placement.pinned ? &lane.pinned : &lane.preferred;
  }
  queue->insert(std::ranges::upper_bound(*queue, partition), partition);
  ++size_;
  victim_ = 0;
}

std::optional<int> TaskQueue::take(int rank) {
  Lane& lane = lanes_[static_cast<std::size_t>(rank)];
  std::deque<int>* source = nullptr;
  for (std::deque<int>* candidate : {&lane.pinned, &lane.preferred, &anywhere_}) {
    if (!candidate->empty() && (source == nullptr || candidate->front() < source->front())) source = candidate;
  }
  if (source == nullptr) {
    while (victim_ < lanes_.size() && lanes_[victim_].preferred.empty()) ++victim_;
    if (victim_ == lanes_.size()) return std::nullopt;
    source = &lanes_[victim_].preferred;
  }
  const int partition = source->front();
  source->pop_front();
  --size_;
  return partition;
}

}  // namespace faro::detail
