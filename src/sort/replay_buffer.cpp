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
  OverflowingBuffer(const TaskResources& task, std::size_t share_parts)
      : task_(task), memory_(task.memory.allocate(std::bit_floor(task.memory.fair_share_bytes() / share_parts))) {}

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
    if (writer_) {
      overflow_ = writer_->end_file();
      writer_.reset();
      ++task_.metrics.spills;
      task_.metrics.disk_bytes_spilled += overflow_->size_bytes;
    }
    reader_.emplace(*this);
  }

  RecordBatch next() override { return reader_->next(); }
  [[nodiscard]] std::unique_ptr<RecordStream> open() const override { return std::make_unique<Reader>(*this); }

  void clear() override {
    used_ = 0;
    reader_.reset();
    writer_.reset();
    overflow_.reset();
  }

 private:
  class Reader final : public RecordStream {
   public:
    explicit Reader(const OverflowingBuffer& buffer) : buffer_(buffer) {}

    RecordBatch next() override {
      const TaskResources& task = buffer_.task_;
      task.throw_if_cancelled();
      std::size_t count = 0;
      for (; count < kBatchRecords && position_ < buffer_.used_; ++count) {
        const RecordView& record = batch_[count] = load_record(buffer_.memory_.data() + position_);
        position_ = static_cast<std::size_t>(record.data + record.size - buffer_.memory_.data());
      }
      const std::optional<FrameFile>& overflow = buffer_.overflow_;
      if (count != 0 || !overflow) return {batch_.data(), count};
      if (!frames_) frames_.emplace(task.memory, task.scratch.files(), overflow->file.path(), overflow->size_bytes);
      return frames_->next();
    }

   private:
    const OverflowingBuffer& buffer_;
    std::size_t position_ = 0;
    std::array<RecordView, kBatchRecords> batch_;
    std::optional<FrameFileReader> frames_;
  };

  const TaskResources& task_;
  Buffer memory_;
  std::size_t used_ = 0;
  std::optional<FrameWriter> writer_;
  std::optional<FrameFile> overflow_;
  std::optional<Reader> reader_;
};

}  // namespace

std::unique_ptr<ReplayBuffer> make_replay_buffer(const TaskResources& task, std::size_t share_parts) {
  return std::make_unique<OverflowingBuffer>(task, share_parts);
}

}  // namespace faro::detail
