#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/metrics.hpp"
#include "scheduler/cluster.hpp"
#include "scheduler/stage.hpp"

namespace faro::detail {

/// What the driver learns from the tasks of a context. docs/formats.md describes the JSON.
class RunMetrics {
 public:
  /// Stages are kept only for the file, since a long loop would pile them up.
  explicit RunMetrics(bool keep_stages) : keep_stages_(keep_stages) {}

  void add(const Stage& stage, const TaskReport& report);
  void set_peak_resident_bytes(std::vector<std::uint64_t> by_rank) { peak_resident_bytes_ = std::move(by_rank); }

  [[nodiscard]] const Metrics& totals() const { return totals_; }
  [[nodiscard]] std::string to_json(const Cluster& cluster) const;

 private:
  struct StageMetrics {
    std::string name;
    std::uint64_t start_ns = 0;
    std::uint64_t end_ns = 0;
    std::uint64_t task_ns = 0;
    Metrics totals;
  };

  const bool keep_stages_;
  const Clock::time_point start_ = Clock::now();
  Metrics totals_;
  std::map<StageId, StageMetrics> stages_;
  std::vector<std::uint64_t> peak_resident_bytes_;
};

}  // namespace faro::detail
