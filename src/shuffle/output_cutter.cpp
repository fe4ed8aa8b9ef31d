#include "shuffle/output_cutter.hpp"

namespace faro::detail {

void OutputCutter::keep(int partitions) {
  const std::lock_guard lock(mutex_);
  if (kept_ - partitions < step_) return;
  kept_ = partitions;
  if (is_cutting_) return;
  // Where no thread can be had, wait() makes the cuts.
  cutting_ = std::async(std::launch::async | std::launch::deferred, [this] { cut(); });
  is_cutting_ = true;
}

void OutputCutter::wait() {
  std::unique_lock lock(mutex_);
  const std::shared_future<void> cutting = cutting_;
  lock.unlock();
  if (cutting.valid()) cutting.wait();
}

void OutputCutter::cut() {
  std::unique_lock lock(mutex_);
  for (int done = -1; done != kept_;) {
    done = kept_;
    lock.unlock();
    resolver_.cut_short(shuffle_, done);
    lock.lock();
  }
  is_cutting_ = false;
}

}  // namespace faro::detail
