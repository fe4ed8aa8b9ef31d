#include "sort/spillable_stream.hpp"

namespace faro::detail {

RecordBatch SpillableStream::next() {
  task_.throw_if_cancelled();
  lent_ = {};
  lent_page_ = {};
  if (records_) return next_from_memory();
  if (!spill_) return {};
  if (!spill_reader_)
    spill_reader_.emplace(task_.memory, task_.scratch.files(), spill_->file.path(), spill_->size_bytes);
  return spill_reader_->next();
}

RecordBatch SpillableStream::next_from_memory() {
  const RecordBatch batch = records_->next();
  if (batch.empty()) {
    records_.reset();
    return {};
  }
  if (batch.front().size > RecordCopies::kUsualBytes) {
    records_->put_back(batch.size() - 1);
    lent_ = batch.front();
    return {&lent_, 1};
  }
  copies_.clear();
  std::size_t copied = 0;
  while (copied < batch.size() && copies_.try_add(batch[copied]) != nullptr) ++copied;
  records_->put_back(batch.size() - copied);
  return copies_.batch();
}

void SpillableStream::spill() {
  const std::unique_ptr<SortedRecords> records = std::move(records_);
  spill_ = spills_.write_spill(records->size_bytes(), [&](FrameWriter& out) { copy_records(*records, out); });
  if (lent_.data != nullptr) lent_page_ = records->detach_page(lent_.data);
}

}  // namespace faro::detail
