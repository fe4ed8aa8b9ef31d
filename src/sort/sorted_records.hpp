#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "memory/page_list.hpp"
#include "sort/key_sort.hpp"
#include "sort/record_buffer.hpp"

namespace faro::detail {

/// Records in pages, read in sorted order where they lie. Ties are ordered a batch at a time, so that a record
/// which has to be compared is still in the cache when it is read.
class SortedRecords final : public RecordStream {
 public:
  /// The first `count` entries of `entries` give each record's partition as their prefix. Its second half is spare.
  SortedRecords(PageList pages, Buffer entries, std::size_t count, Order order);
  /// The same, for entries of partition 0 that `loader` has given their prefixes. They are read in key order.
  SortedRecords(PageList pages, Buffer entries, std::size_t count, const PrefixLoader& loader);

  RecordBatch next() override;

  /// Makes next() give the last `count` records of its batch again.
  void put_back(std::size_t count) { position_ -= count; }

  [[nodiscard]] std::size_t size_bytes() const { return pages_.size_bytes() + buffer_.size(); }
  [[nodiscard]] Buffer detach_page(const char* address) { return pages_.detach_page(address); }

 private:
  [[nodiscard]] SortEntry* spare() const { return entries_.data() + entries_.size(); }
  void start_partition();
  void order_ties_until(std::size_t end);

  PageList pages_;
  Buffer buffer_;
  std::span<SortEntry> entries_;
  const Order order_;
  std::size_t position_ = 0;
  std::size_t ordered_end_ = 0;
  std::uint32_t partition_ = 0;
  std::size_t partition_end_ = 0;
  std::size_t depth_ = 0;
  std::array<RecordView, kBatchRecords> batch_{};
};

/// A RecordBuffer whose records can also be read without being written.
class SortableBuffer : public RecordBuffer {
 public:
  /// Hands over the records and their memory, and is then empty.
  [[nodiscard]] virtual std::unique_ptr<SortedRecords> take_sorted(Order order) = 0;

  void drain(FrameWriter& out, Order order) final { copy_records(*take_sorted(order), out); }
};

}  // namespace faro::detail
