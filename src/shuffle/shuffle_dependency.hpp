#pragma once

#include <functional>
#include <memory>

#include "aggregate/trial_schedule.hpp"
#include "base/config.hpp"
#include "base/ids.hpp"
#include "sort/partitioner.hpp"
#include "sort/record_buffer.hpp"

namespace faro::detail {

/// What a reduce task does with the records of its partition.
struct Reduction {
  std::shared_ptr<const Aggregator> aggregator;
  Order order = Order::kArrival;
  /// With Order::kKey: keeps the first record of each key.
  bool unique = false;
};

struct ShuffleDependency {
  ShuffleId id = 0;
  int maps = 0;
  int partitions = 0;
  std::function<std::unique_ptr<Partitioner>(int map)> make_partitioner;
  Reduction reduction;
  Codec codec = Codec::kNone;
  Codec spill_codec = Codec::kNone;
  /// Whether its blocks stay on one host.
  bool is_local = false;
};

/// A registered shuffle. It is the same on every rank, and tasks share it.
struct ShuffleHandle {
  ShuffleDependency dependency;
  WriterKind writer = WriterKind::kSort;
  /// What the sort writer becomes once combining stops paying.
  WriterKind uncombined_writer = WriterKind::kSerialized;
  /// The one thing that differs between ranks.
  std::shared_ptr<TrialSchedule> trials = std::make_shared<TrialSchedule>();

  [[nodiscard]] bool map_side_combine() const { return dependency.reduction.aggregator && writer == WriterKind::kSort; }
};

}  // namespace faro::detail
