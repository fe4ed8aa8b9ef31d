#include "sort/spilling_buffer.hpp"

#include <algorithm>

namespace faro::detail {

SpillingBuffer::SpillingBuffer(const TaskResources& task, Codec spill_codec, RecordBuffer& buffer, MergeRule rule)
    : Spillable(task.memory), task_(task), buffer_(&buffer), spills_(task, spill_codec), rule_(rule) {}

void SpillingBuffer::insert_all(RecordBatch batch) {
  task_.throw_if_cancelled();
  while (!batch.empty()) {
    if (records_since_spill_ >= task_.limits.force_records) spill();
    const RecordBatch allowed = batch.first(std::min(batch.size(), task_.limits.force_records - records_since_spill_));
    std::size_t taken = buffer_->insert(allowed, Growth(task_.memory, *this, false));
    if (taken == 0 && !buffer_->empty()) {
      spill();
    } else if (taken == 0 && batch.front().size > kFrameBytes && rule_.aggregator == nullptr) {
      // There is no room for a copy of this large record, and alone it is in order.
      spills_.add(0, [&](FrameWriter& out) { out.write(batch.first(1)); });
      batch = batch.subspan(1);
    } else if (taken == 0) {
      taken = buffer_->insert(batch.first(1), Growth(task_.memory, *this, true));
    }
    records_since_spill_ += taken;
    batch = batch.subspan(taken);
  }
}

void SpillingBuffer::replace_buffer(RecordBuffer& buffer, MergeRule rule) {
  buffer_ = &buffer;
  rule_ = rule;
  records_since_spill_ = 0;
}

void SpillingBuffer::spill() {
  records_since_spill_ = 0;
  if (buffer_->empty()) return;
  spills_.add(buffer_->size_bytes(), [this](FrameWriter& out) { buffer_->drain(out, rule_.order); });
}

FrameTotals SpillingBuffer::write_partitioned(Codec codec, PartitionedSink& sink, Order unspilled_order) {
  if (spills_.empty())
    return spills_.write_output(codec, sink, [&](FrameWriter& out) { buffer_->drain(out, unspilled_order); });
  // What is in memory goes first, to make room for the readers.
  spill();
  return spills_.merge_to_output(rule_, codec, sink);
}

}  // namespace faro::detail
