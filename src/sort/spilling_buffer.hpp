#pragma once

#include <cstddef>

#include "sort/record_buffer.hpp"
#include "sort/spill_set.hpp"

namespace faro::detail {

/// Fills a RecordBuffer, and spills it when the task's share is used up, when another consumer needs the memory, or
/// at a forced record count.
class SpillingBuffer final : public Spillable {
 public:
  /// `buffer` must outlive it.
  SpillingBuffer(const TaskResources& task, Codec spill_codec, RecordBuffer& buffer, MergeRule rule);

  void insert_all(RecordBatch batch);

  /// Goes on with another buffer. The one before must be empty, and its spills must suit the new rule.
  void replace_buffer(RecordBuffer& buffer, MergeRule rule);

  [[nodiscard]] std::size_t spillable_bytes() const override { return buffer_->empty() ? 0 : buffer_->size_bytes(); }
  void spill() override;

  /// Writes everything as one file. With no spills to merge, `unspilled_order` is enough.
  [[nodiscard]] FrameTotals write_partitioned(Codec codec, PartitionedSink& sink, Order unspilled_order);

  [[nodiscard]] SpillSet& spills() { return spills_; }
  [[nodiscard]] std::size_t records_since_spill() const { return records_since_spill_; }

 private:
  const TaskResources& task_;
  /// Before spills_, whose request for memory may call spillable_bytes().
  RecordBuffer* buffer_;
  SpillSet spills_;
  MergeRule rule_;
  std::size_t records_since_spill_ = 0;
};

}  // namespace faro::detail
