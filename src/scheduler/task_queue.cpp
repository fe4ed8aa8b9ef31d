#include "scheduler/task_queue.hpp"

namespace faro::detail {

TaskQueue::TaskQueue(const Stage& stage, int ranks)
    : lanes_(static_cast<std::size_t>(ranks)), size_(static_cast<std::size_t>(stage.tasks)) {
  for (int partition = 0; partition < stage.tasks; ++partition) {
    const Placement placement = stage.place ? stage.place(partition) : Placement{};
    if (placement.rank == Placement::kAnyRank) {
      anywhere_.push_back(partition);
    } else {
      Lane& lane = lanes_.at(static_cast<std::size_t>(placement.rank));
      (placement.pinned ? lane.pinned : lane.preferred).push_back(partition);
    }
  }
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
