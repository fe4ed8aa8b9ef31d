#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/stage.hpp"
#include "shuffle/shuffle_dependency.hpp"

namespace faro::detail {

/// Hears how a job is going. A Runtime calls it from the loop thread. This one ignores it all.
class Observer {
 public:
  virtual ~Observer() = default;

  // On every rank.

  /// `decoded_bytes` is a guess at what the input becomes, and is empty for a stream. `is_spooled` says that it is
  /// decoded to scratch.
  virtual void input_listed(std::uint64_t /*stored_bytes*/, std::optional<std::uint64_t> /*decoded_bytes*/,
                            bool /*is_spooled*/) {}
  virtual void input_measured(const std::string& /*name*/, std::uint64_t /*size_bytes*/) {}
  virtual void shuffle_planned(const ShuffleHandle& /*shuffle*/) {}
  virtual void standard_input_used() {}
  virtual void standard_output_used() {}
  /// Collective. It may throw, on every rank, to keep the stage from running.
  virtual void stage_planned(const Stage& /*stage*/) {}

  // On the driver.

  virtual void stage_started(NumberedStage /*stage*/) {}
  virtual void stage_ended(StageId /*stage*/) {}
  /// For each task that succeeds, and for each attempt that fails and is got past.
  virtual void attempt_ended(const Stage& /*stage*/, const TaskReport& /*report*/) {}
  virtual void action_ended(const std::vector<std::uint64_t>& /*peak_resident_bytes_by_rank*/) {}
};

}  // namespace faro::detail
