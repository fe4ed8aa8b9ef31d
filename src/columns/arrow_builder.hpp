#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "columns/arrow_abi.hpp"
#include "columns/column.hpp"

namespace faro::detail {

/// One buffer of an Arrow array. It is on the heap, since it goes on to belong to another library.
class ArrowBuffer {
 public:
  [[nodiscard]] char* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Adds so many items, whose content is undefined, and returns the first.
  template <class T>
  T* extend(std::size_t count) {
    if (!data_ || size_ + count * sizeof(T) > capacity_) grow(size_ + count * sizeof(T));
    return reinterpret_cast<T*>(data() + std::exchange(size_, size_ + count * sizeof(T)));
  }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  void grow(std::size_t bytes);

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// An array in the layout that ArrowField::of() gives for its type. It is built by one thread, and may then be shared.
struct ArrowChunk {
  std::size_t length = 0;
  std::size_t null_count = 0;
  /// The first is the bitmap, which is empty while nothing is null.
  std::vector<ArrowBuffer> buffers;
  std::vector<ArrowChunk> children;

  /// It has no rows.
  explicit ArrowChunk(const DataType& type);

  /// Adds the rows of `column` from `first` up to `end`. `type` is the one that it was made for, which `column` has
  /// but for annotations. Throws Error for a value that Arrow cannot hold.
  void append(const DataType& type, const Column& column, std::size_t first, std::size_t end);
  /// The same, for a chunk that is a struct of the batch's columns.
  void append(const DataType& type, const Batch& batch, std::size_t first, std::size_t end);

  [[nodiscard]] std::size_t size_bytes() const;
};

/// The array keeps the chunk alive.
[[nodiscard]] Owned<ArrowArray> to_arrow_array(const std::shared_ptr<const ArrowChunk>& chunk);

}  // namespace faro::detail
