#pragma once

#include <cstdint>
#include <span>

#include "memory/page_list.hpp"
#include "sort/partitioner.hpp"
#include "sort/sorted_records.hpp"

namespace faro::detail {

/// Keeps one combiner for each key, in an open-addressing table that is probed a batch at a time.
///
/// A key is partitioned only when it leaves, so once however often it came.
class PartitionedAppendOnlyMap final : public SortableBuffer {
 public:
  /// Without a partitioner, everything is in partition 0.
  PartitionedAppendOnlyMap(const Aggregator& aggregator, Partitioner* partitioner)
      : aggregator_(aggregator), partitioner_(partitioner) {}

  std::size_t insert(RecordBatch batch, const Growth& growth) override;
  [[nodiscard]] std::size_t size_bytes() const override { return pages_.size_bytes() + table_.size(); }
  [[nodiscard]] bool empty() const override { return keys_ == 0; }
  std::unique_ptr<SortedRecords> take_sorted(Order order) override;

  [[nodiscard]] std::size_t key_count() const { return keys_; }

 private:
  /// A stored record's address, above 16 bits of its key's hash that rule out most others unread. Zero is empty.
  using Slot = std::uint64_t;

  [[nodiscard]] std::span<Slot> slots() const;
  bool grow_table(const Growth& growth);
  /// Returns the empty slot where the key would go, or null if it was there.
  [[nodiscard]] Slot* combine(const RecordView& record, std::uint64_t hash, std::span<Slot> table);
  [[nodiscard]] const char* add_record(const RecordView& record, const Growth& growth);
  /// Calls `visit(batch, stored_records)` for the records in the pages.
  template <class Visit>
  void for_each_batch(Visit visit) const;

  const Aggregator& aggregator_;
  Partitioner* const partitioner_;
  PageList pages_;
  Buffer table_;  // The slots are its first half. All of it becomes sort entries when the records leave.
  std::size_t keys_ = 0;
};

}  // namespace faro::detail
