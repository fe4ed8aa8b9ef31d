#pragma once

#include <cstddef>

#include "memory/page_list.hpp"
#include "sort/record_buffer.hpp"

namespace faro::detail {

/// The serialized writer's memory: records in pages, and for each an 8-byte word of partition, page and offset.
/// Only the words are sorted. It cannot order by key.
class PackedRecordBuffer final : public RecordBuffer {
 public:
  explicit PackedRecordBuffer(int partitions) : partitions_(partitions) {}

  std::size_t insert(RecordBatch batch, const Growth& growth) override;
  [[nodiscard]] std::size_t size_bytes() const override { return pages_.size_bytes() + words_.size(); }
  [[nodiscard]] bool empty() const override { return count_ == 0; }
  void drain(FrameWriter& out, Order order) override;

 private:
  const int partitions_;
  PageList pages_;
  Buffer words_;  // At most half is filled: the rest is what the sort will need.
  std::size_t count_ = 0;
};

}  // namespace faro::detail
