#pragma once

#include <cstddef>

#include "base/keys.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// Combines the values of short keys before they reach a table, at one memory access each. A key has one slot, which
/// holds it and its combiner. The first key to come keeps a slot, and that is most often the hottest.
///
/// Its memory is small and fixed, so it never has to be made to spill.
class HotKeyCache {
 public:
  [[nodiscard]] static bool suits(const Aggregator& aggregator, const TaskMemory& memory);

  HotKeyCache(const Aggregator& aggregator, TaskMemory& memory);

  /// Takes values, and no combiners. Returns the records that have no slot, in their order.
  [[nodiscard]] RecordBatch combine(RecordBatch batch);

  /// Whether most records have lately found no slot.
  [[nodiscard]] bool is_cold() const { return is_cold_; }

  /// Writes each key with its combiner.
  void write_to(RecordSink& sink) const;

 private:
  void review(std::size_t records, std::size_t misses);

  const Aggregator& aggregator_;
  const std::size_t slot_bytes_;
  const Buffer slots_;
  const std::size_t slot_count_;
  /// Since the last review.
  std::size_t records_ = 0;
  std::size_t misses_ = 0;
  bool is_cold_ = false;
};

}  // namespace faro::detail
