#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "base/metrics.hpp"

namespace faro::detail {

/// Tells from a stage's finished tasks whether a running one is slow. Spark's rule, but by time for each byte, so that
/// a large partition is not taken for a slow rank.
class StragglerDetector {
 public:
  /// `size_bytes` is zero for a task of unknown size.
  void add_finished(std::uint64_t run_ns, std::uint64_t size_bytes) {
    times_ns_.push_back(static_cast<double>(run_ns));
    if (size_bytes != 0) byte_times_ns_.push_back(static_cast<double>(run_ns) / static_cast<double>(size_bytes));
  }

  /// Takes the medians anew, if enough has finished since the last time to move them.
  void update() {
    if (times_ns_.size() <= counted_ + counted_ / 16) return;
    counted_ = times_ns_.size();
    usual_ns_ = median(times_ns_);
    usual_byte_ns_ = byte_times_ns_.empty() ? 0 : median(byte_times_ns_);
  }

  [[nodiscard]] bool is_slow(Clock::duration age, std::uint64_t size_bytes) const {
    const double expected_ns = std::max(usual_ns_, usual_byte_ns_ * static_cast<double>(size_bytes));
    return counted_ != 0 && age > kLeastAge && age > std::chrono::duration<double, std::nano>(kSlowness * expected_ns);
  }

 private:
  static constexpr double kSlowness = 1.5;
  /// A busy host holds up a task for less than this as a matter of course.
  static constexpr std::chrono::seconds kLeastAge{1};

  static double median(std::vector<double>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
  }

  std::vector<double> times_ns_;
  std::vector<double> byte_times_ns_;
  std::size_t counted_ = 0;
  double usual_ns_ = 0;
  double usual_byte_ns_ = 0;
};

}  // namespace faro::detail
