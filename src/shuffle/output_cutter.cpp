#include "shuffle/output_cutter.hpp"

#include <chrono>

namespace faro::detail {

void OutputCutter::keep(int partitions) {
  std::unique_lock lock(mutex_);
  if (kept_ - partitions < step_) return;
  kept_ = partitions;
  if (is_cutting_) return;
  cutting_ = std::async(std::launch::async | std::launch::deferred, [this] { cut(); });
  is_cutting_ = true;
  if (cutting_.wait_for(std::chrono::seconds(0)) != std::future_status::deferred) return;
  // No thread could be had, so this one cuts.
  lock.unlock();
  wait();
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
