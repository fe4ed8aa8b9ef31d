#include "shuffle/output_cutter.hpp"

#include <utility>

namespace faro::detail {

void OutputCutter::keep(int partitions) {
  const std::lock_guard lock(mutex_);
  if (kept_ - partitions < step_) return;
  kept_ = partitions;
  if (is_cutting_) return;
  thread_ = std::async(std::launch::async, [this] { cut(); });
  is_cutting_ = true;
}

void OutputCutter::wait() {
  std::unique_lock lock(mutex_);
  const std::future<void> thread = std::move(thread_);
  lock.unlock();
  if (thread.valid()) thread.wait();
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
