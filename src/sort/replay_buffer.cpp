#include "sort/replay_buffer.hpp"

#include <array>
#include <bit>
#include <optional>

#include "storage/frame_reader.hpp"
#include "storage/frame_writer.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

/// Its memory is small and fixed, so it never has to be made to spill. The records that follow those in memory are in
/// one scratch file.
class OverflowingBuffer final : public ReplayBuffer {
 public:
  explicit OverflowingBuffer(const TaskResources& task)
      : task_(task), memory_(task.memory.allocate(std::bit_floor(task.memory.fair_share_bytes() / 64))) {}

  void write(RecordBatch batch) override {
    for (; !writer_ && !batch.empty(); batch = batch.subspan(1)) {
      if (used_ + stored_size(batch.front()) > memory_.size()) {
        writer_.emplace(task_.memory, task_.scratch, task_.limits.frame_records).begin_file(Codec::kNone);
        break;
      }
      used_ = static_cast<std::size_t>(store_record(memory_.data() + used_, batch.front()) - memory_.data());
    }
    if (!writer_) return;
    for (RecordView& record : batch) record.route = 0;
    writer_->write(batch);
  }

  void rewind() override {
    position_ = 0;
    if (writer_) {
      overflow_ = writer_->end_file();
      writer_.reset();
      ++task_.metrics.spills;
      task_.metrics.disk_bytes_spilled += overflow_->size_bytes;
    }
    reader_.reset();
  }

  RecordBatch next() override {
    task_.throw_if_cancelled();
    std::size_t count = 0;
    for (; count < kBatchRecords && position_ < used_; ++count) {
      const RecordView& record = batch_[count] = load_record(memory_.data() + position_);
      position_ = static_cast<std::size_t>(record.data + record.size - memory_.data());
    }
    if (count != 0 || !overflow_) return {batch_.data(), count};
    if (!reader_) reader_.emplace(task_.memory, task_.scratch.files(), overflow_->file.path(), overflow_->size_bytes);
    return reader_->next();
  }

  void clear() override {
    used_ = position_ = 0;
    reader_.reset();
    writer_.reset();
    overflow_.reset();
  }

 private:
  const TaskResources& task_;
  Buffer memory_;
  std::size_t used_ = 0;
  std::size_t position_ = 0;
  std::array<RecordView, kBatchRecords> batch_{};
  std::optional<FrameWriter> writer_;
  std::optional<FrameFile> overflow_;
  std::optional<FrameFileReader> reader_;
};

}  // namespace

std::unique_ptr<ReplayBuffer> make_replay_buffer(const TaskResources& task) {
  return std::make_unique<OverflowingBuffer>(task);
}

}  // namespace faro::detail
