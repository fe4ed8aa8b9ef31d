#pragma once

#include <cstddef>

#include "base/keys.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// Combines the values of short keys before they reach a table, at one memory access each. A key has one slot, which
/// holds it and its combiner. The first key to come keeps a slot, and that is most often the hottest.
///
/// It starts near the processor's cache, and grows once keys crowd it. It ends at no more than an eighth of a
/// share, so it never has to be made to spill.
class HotKeyCache {
 public:
  [[nodiscard]] static bool suits(const Aggregator& aggregator, const TaskMemory& memory);

  HotKeyCache(const Aggregator& aggregator, TaskMemory& memory);

  /// Takes values, and no combiners. Returns the records that have no slot, in their order. It may ask for memory.
  [[nodiscard]] RecordBatch combine(RecordBatch batch);

  /// Whether most records have lately found no slot.
  [[nodiscard]] bool is_cold() const { return is_cold_; }

  /// Writes each key with its combiner.
  void write_to(RecordSink& sink) const;

 private:
  void review(std::size_t records, std::size_t misses);
  void grow();

  const Aggregator& aggregator_;
  TaskMemory& memory_;
  const std::size_t slot_bytes_;
  const std::size_t most_bytes_;
  Buffer slots_;
  std::size_t slot_count_ = 0;
  std::size_t keys_ = 0;
  std::size_t reviewed_records_ = 0;
  /// Since the last review.
  std::size_t records_ = 0;
  std::size_t misses_ = 0;
  bool is_cold_ = false;
};

}  // namespace faro::detail
