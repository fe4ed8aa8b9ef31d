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
      : aggregator_(aggregator),
        combiner_size_(aggregator.combiner_size()),
        starts_from_zero_(aggregator.starts_from_zero()),
        partitioner_(partitioner) {}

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
  /// Returns the empty slot where the key would go. If it is there, sets `combiner` and returns null.
  [[nodiscard]] static Slot* find(const RecordView& record, std::uint64_t hash, std::span<Slot> table, char*& combiner);
  /// Returns the stored record, whose `combiner` is not yet started, or null if there is no memory.
  [[nodiscard]] const char* add_key(std::string_view key, const Growth& growth, char*& combiner);
  /// False if the record is still to be merged into it.
  [[nodiscard]] bool start_combiner(const RecordView& record, char* combiner) const;
  /// Calls `visit(batch, stored_records)` for the records in the pages.
  template <class Visit>
  void for_each_batch(Visit visit) const;

  const Aggregator& aggregator_;
  const std::size_t combiner_size_;
  const bool starts_from_zero_;
  Partitioner* const partitioner_;
  PageList pages_;
  Buffer table_;  // The slots are its first half. All of it becomes sort entries when the records leave.
  std::size_t keys_ = 0;
};

}  // namespace faro::detail
