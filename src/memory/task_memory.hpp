#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "memory/mapping.hpp"
#include "memory/memory_pool.hpp"
#include "memory/stored_buffer.hpp"

namespace faro::detail {

class Spillable;
class TaskMemory;

/// Bytes charged to a task, which it must not outlive. Their first content is undefined, and kRecordPadding more
/// follow them.
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  explicit operator bool() const { return owner_ != nullptr; }
  [[nodiscard]] char* data() const { return mapping_.data(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
  }

 private:
  friend class TaskMemory;

  void swap(Buffer& other) noexcept;

  TaskMemory* owner_ = nullptr;
  std::size_t charged_bytes_ = 0;
  std::size_t size_ = 0;
  Mapping mapping_;
};

/// One task's part of the pool. Only that task's thread uses it. Any request may make the task's Spillables spill.
class TaskMemory {
 public:
  explicit TaskMemory(MemoryPool& pool);
  TaskMemory(const TaskMemory&) = delete;
  TaskMemory& operator=(const TaskMemory&) = delete;
  ~TaskMemory();

  /// Memory that the task cannot do without. It may wait for other tasks. `asker` is not made to spill.
  [[nodiscard]] Buffer allocate(std::size_t bytes, const Spillable* asker = nullptr);

  /// Memory to grow into. Empty where `asker` holds more than the task's other consumers, and should itself spill.
  [[nodiscard]] Buffer try_allocate(std::size_t bytes, const Spillable& asker);

  /// Empty unless the task's share has room as it is. None of its consumers is made to spill.
  [[nodiscard]] Buffer allocate_if_spare(std::size_t bytes);

  /// Takes a buffer that is not empty out of the task's share.
  [[nodiscard]] StoredBuffer hand_over(Buffer buffer);

  /// As allocate(), for a size that the data decides. Above an eighth of a share it makes the task exclusive.
  [[nodiscard]] Buffer allocate_large(std::size_t bytes);
  /// For a buffer that must hold one large record. It leaves room for copies of it, and above an eighth of a share
  /// makes the task exclusive.
  [[nodiscard]] Buffer allocate_for_record(std::size_t bytes);
  /// The same, for a record that outgrows `buffer`. Its content is kept, and never held twice.
  void grow_for_record(Buffer& buffer, std::size_t bytes);

  /// For a task that knows how much its copies of large records take on the heap, which may be more than is usual.
  /// Throws Error if the cap has no room for them.
  void reserve_copies(std::size_t bytes);

  /// Charges for memory that lives elsewhere, such as a codec's. The buffer is empty.
  [[nodiscard]] Buffer reserve(std::size_t bytes);
  /// The same, for memory that cannot be spilled and is held while the task asks for more. If it is large, the task
  /// first takes the pool for itself, as for a large record.
  [[nodiscard]] Buffer reserve_unspillable(std::size_t bytes);

  /// What the task may hold now.
  [[nodiscard]] std::size_t share_bytes() const { return pool_.share_bytes(account_); }
  [[nodiscard]] std::size_t fair_share_bytes() const { return pool_.fair_share_bytes(); }
  [[nodiscard]] std::size_t fair_cache_bytes() const { return pool_.fair_cache_bytes(); }
  [[nodiscard]] std::size_t held_bytes() const { return account_.held_bytes; }
  [[nodiscard]] std::size_t peak_bytes() const { return peak_bytes_; }

 private:
  friend class Buffer;
  friend class Spillable;

  void charge(std::size_t bytes, const Spillable* asker);
  void make_way_for_record(std::size_t bytes);
  void become_exclusive_for(std::size_t bytes);
  /// Spills the largest consumer, other than `asker`, that holds more than `above_bytes`.
  bool spill_largest(const Spillable* asker, std::size_t above_bytes = 0);
  [[nodiscard]] Buffer hand_out(std::size_t charged_bytes, std::size_t size);

  MemoryPool& pool_;
  MemoryPool::Account account_;
  std::vector<Spillable*> consumers_;
  std::size_t peak_bytes_ = 0;
};

/// A consumer that can give its memory back by writing to scratch, whenever another consumer of its task asks for
/// memory. It must have reserved beforehand whatever a spill needs.
class Spillable {
 public:
  explicit Spillable(TaskMemory& memory);
  Spillable(const Spillable&) = delete;
  Spillable& operator=(const Spillable&) = delete;
  virtual ~Spillable();

  [[nodiscard]] virtual std::size_t spillable_bytes() const = 0;
  /// Afterwards, spillable_bytes() is 0.
  virtual void spill() = 0;

 private:
  TaskMemory& memory_;
};

/// How a Spillable's collection gets more memory: if there is room, or, when it has just spilled, whatever it takes.
class Growth {
 public:
  Growth(TaskMemory& memory, const Spillable& asker, bool required)
      : memory_(memory), asker_(asker), required_(required) {}

  [[nodiscard]] Buffer allocate(std::size_t bytes) const {
    return required_ ? memory_.allocate(bytes, &asker_) : memory_.try_allocate(bytes, asker_);
  }
  [[nodiscard]] std::size_t fair_share_bytes() const { return memory_.fair_share_bytes(); }

 private:
  TaskMemory& memory_;
  const Spillable& asker_;
  bool required_;
};

}  // namespace faro::detail
