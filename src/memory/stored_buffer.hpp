#pragma once

#include <cstddef>
#include <utility>

#include "memory/memory_pool.hpp"

namespace faro::detail {

/// Bytes that a task has handed over, and that stay charged to the pool after it ends. They count against no task's
/// share: the pool has its evictor write them out when a task needs the room. Any thread may destroy one.
class StoredBuffer {
 public:
  StoredBuffer(StoredBuffer&& other) noexcept
      : pool_(std::exchange(other.pool_, nullptr)), size_(other.size_), mapping_(std::move(other.mapping_)) {}
  StoredBuffer& operator=(StoredBuffer&&) = delete;
  ~StoredBuffer() {
    if (pool_ != nullptr) pool_->release_stored(std::move(mapping_));
  }

  [[nodiscard]] const char* data() const { return mapping_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t charged_bytes() const { return mapping_.size(); }

 private:
  friend class TaskMemory;

  StoredBuffer(MemoryPool& pool, std::size_t size, Mapping mapping)
      : pool_(&pool), size_(size), mapping_(std::move(mapping)) {}

  MemoryPool* pool_;
  std::size_t size_;
  Mapping mapping_;
};

}  // namespace faro::detail
