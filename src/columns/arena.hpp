#pragma once

#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// The memory of the batch that an operator is making. Nothing is freed until reset(), which keeps the pages for the
/// next batch. For one thread.
class Arena {
 public:
  /// Its pages are charged to the task.
  explicit Arena(TaskMemory& memory, std::size_t page_bytes = kUsualPageBytes)
      : memory_(&memory), page_bytes_(std::min(page_bytes, kUsualPageBytes)) {}
  /// For planning, when no task runs. It holds a little, on the heap, and throws Error when asked for more.
  Arena() = default;

  /// Their first content is undefined, and kRecordPadding readable bytes follow them.
  template <class T>
  [[nodiscard]] T* allocate(std::size_t count) {
    char* start = cursor_ + (0 - reinterpret_cast<std::uintptr_t>(cursor_)) % alignof(T);
    const std::size_t bytes = count * sizeof(T);
    if (start >= end_ || bytes > static_cast<std::size_t>(end_ - start)) start = open_page(bytes);
    cursor_ = start + bytes;
    return reinterpret_cast<T*>(start);
  }

  template <class T>
  [[nodiscard]] T* allocate_zeros(std::size_t count) {
    return static_cast<T*>(std::memset(static_cast<void*>(allocate<T>(count)), 0, count * sizeof(T)));
  }

  [[nodiscard]] std::string_view copy(std::string_view text) {
    char* const to = allocate<char>(text.size());
    copy_bytes(to, text);
    return {to, text.size()};
  }

  /// Gives back the part of the latest allocation from `end` on, and returns the text before it.
  std::string_view end_text(const char* begin, char* end) {
    cursor_ = end;
    return {begin, static_cast<std::size_t>(end - begin)};
  }

  void reset();
  /// The size of the pages that the batch has used.
  [[nodiscard]] std::size_t used_bytes() const { return used_bytes_; }

 private:
  static constexpr std::size_t kUsualPageBytes = (std::size_t{64} << 10) - kRecordPadding;

  [[nodiscard]] char* open_page(std::size_t bytes);
  [[nodiscard]] std::span<char> task_page(std::size_t bytes);

  TaskMemory* memory_ = nullptr;
  std::size_t page_bytes_ = kUsualPageBytes;
  /// Those before `next_page_` are in use.
  std::vector<Buffer> pages_;
  std::size_t next_page_ = 0;
  std::vector<std::vector<char>> heap_pages_;
  char* cursor_ = nullptr;
  char* end_ = nullptr;
  std::size_t used_bytes_ = 0;
};

}  // namespace faro::detail
