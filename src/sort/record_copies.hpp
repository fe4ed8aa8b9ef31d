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

  /// Adds a record with the key of `like`, and `size` bytes in all, of which the first `copied` are those of `like`.
  /// Null if the batch is full, which an empty one never is.
  [[nodiscard]] RecordView* try_add(const RecordView& like, std::size_t size, std::size_t copied) {
    if (count_ == kBatchRecords || used_ + size > buffer_.size()) {
      if (count_ != 0) return nullptr;
      buffer_ = {};
      buffer_ = memory_.allocate_for_record(size);
    }
    char* const data = buffer_.data() + used_;
    copy_padded(data, like.data, copied);
    used_ += size;
    return &(batch_[count_++] = {data, static_cast<std::uint32_t>(size), like.key_size, like.value_offset, like.route});
  }

  [[nodiscard]] RecordView* try_add(const RecordView& record) { return try_add(record, record.size, record.size); }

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
