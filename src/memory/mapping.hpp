#pragma once

#include <cstddef>
#include <utility>

namespace faro::detail {

/// Anonymous memory straight from the kernel. Unlike the heap's, it leaves the RSS the moment it is freed.
class Mapping {
 public:
  static constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;

  Mapping() = default;
  /// `size_bytes` is a whole number of pages. Throws std::bad_alloc.
  explicit Mapping(std::size_t size_bytes);
  Mapping(Mapping&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Mapping& operator=(Mapping other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Keeps the content, which may move, without copying it. Throws std::bad_alloc.
  void grow(std::size_t size_bytes);

  /// What to map for `bytes` and kRecordPadding. Sizes come in steps of 3%, so that freed mappings get reused.
  [[nodiscard]] static std::size_t size_for(std::size_t bytes);

  /// Asks for huge pages, as a mapping has, for as much of other memory as they can cover.
  static void advise_huge_pages(void* data, std::size_t size_bytes);

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace faro::detail
