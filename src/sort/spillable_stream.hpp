#pragma once

#include <memory>
#include <optional>

#include "sort/record_copies.hpp"
#include "sort/sorted_records.hpp"
#include "sort/spill_set.hpp"
#include "storage/frame_reader.hpp"

namespace faro::detail {

/// Reads sorted records from memory, and gives that memory up in mid-iteration if whoever consumes them needs it.
/// It hands out copies, so that a batch survives such a spill.
class SpillableStream final : public RecordStream, public Spillable {
 public:
  SpillableStream(const TaskResources& task, SpillSet& spills)
      : Spillable(task.memory), task_(task), spills_(spills), copies_(task.memory) {}

  /// Apart from the constructor, whose request for memory may spill the buffer that these come from.
  void start(std::unique_ptr<SortedRecords> records) { records_ = std::move(records); }

  RecordBatch next() override;

  [[nodiscard]] std::size_t spillable_bytes() const override { return records_ ? records_->size_bytes() : 0; }
  void spill() override;

 private:
  RecordBatch next_from_memory();

  const TaskResources& task_;
  SpillSet& spills_;
  /// Before copies_, whose request for memory may call spillable_bytes().
  std::unique_ptr<SortedRecords> records_;
  RecordCopies copies_;
  /// A record too large to copy is lent where it lies, and its page outlasts a spill.
  RecordView lent_{};
  Buffer lent_page_;
  std::optional<FrameFile> spill_;
  std::optional<FrameFileReader> spill_reader_;
};

}  // namespace faro::detail
