#pragma once

#include <array>
#include <cstddef>

#include "base/keys.hpp"
#include "base/sizes.hpp"
#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// A batch that owns its records' bytes.
class RecordCopies {
 public:
  static constexpr std::size_t kUsualBytes = 32 * kKiB;

  explicit RecordCopies(TaskMemory& memory) : memory_(memory), buffer_(memory.allocate(kUsualBytes)) {}

  /// Null if the batch is full, which an empty one never is.
  [[nodiscard]] RecordView* try_add(const RecordView& record) {
    if (count_ == kBatchRecords || used_ + record.size > buffer_.size()) {
      if (count_ != 0) return nullptr;
      buffer_ = {};
      buffer_ = memory_.allocate_for_record(record.size);
    }
    char* const data = buffer_.data() + used_;
    used_ += record.size;
    RecordView& copy = batch_[count_++] = record;
    copy.data = data;
    copy_padded(data, record.data, record.size);
    return &copy;
  }

  [[nodiscard]] RecordBatch batch() { return {batch_.data(), count_}; }

  void clear() { count_ = used_ = 0; }

 private:
  TaskMemory& memory_;
  Buffer buffer_;
  std::size_t used_ = 0;
  std::size_t count_ = 0;
  std::array<RecordView, kBatchRecords> batch_{};
};

}  // namespace faro::detail
