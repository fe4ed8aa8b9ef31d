#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "memory/page_list.hpp"
#include "sort/radix_sort.hpp"
#include "sort/record_buffer.hpp"

namespace faro::detail {

/// Records in pages, read in sorted order where they lie.
class SortedRecords final : public RecordStream {
 public:
  /// The first `count` entries of `entries` give each record's partition as their prefix. Its second half is spare.
  SortedRecords(PageList pages, Buffer entries, std::size_t count, Order order);

  RecordBatch next() override;

  /// Makes next() give the last `count` records of its batch again.
  void put_back(std::size_t count) { position_ -= count; }

  [[nodiscard]] std::size_t size_bytes() const { return pages_.size_bytes() + buffer_.size(); }
  [[nodiscard]] Buffer detach_page(const char* address) { return pages_.detach_page(address); }

 private:
  PageList pages_;
  Buffer buffer_;
  std::span<SortEntry> entries_;
  std::size_t position_ = 0;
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
