#pragma once

#include <optional>

#include "memory/page_list.hpp"
#include "sort/sorted_records.hpp"

namespace faro::detail {

/// Keeps every record, under the partition that its route gives.
class PartitionedPairBuffer final : public SortableBuffer {
 public:
  /// One that `sorts_one_partition` ignores routes, and is always read in key order. It takes each key's prefix as
  /// the record arrives, which spares a pass over the pages.
  explicit PartitionedPairBuffer(bool sorts_one_partition = false) : sorts_one_partition_(sorts_one_partition) {}

  std::size_t insert(RecordBatch batch, const Growth& growth) override;
  [[nodiscard]] std::size_t size_bytes() const override { return pages_.size_bytes() + entries_.size(); }
  [[nodiscard]] bool empty() const override { return count_ == 0; }
  std::unique_ptr<SortedRecords> take_sorted(Order order) override;

 private:
  bool grow_entries(const Growth& growth);

  const bool sorts_one_partition_;
  std::optional<PrefixLoader> loader_;
  PageList pages_;
  Buffer entries_;  // At most half is filled: the rest is what the sort will need.
  std::size_t count_ = 0;
};

}  // namespace faro::detail
