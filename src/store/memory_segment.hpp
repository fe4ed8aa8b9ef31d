#pragma once

#include <string_view>
#include <vector>

#include "memory/stored_buffer.hpp"
#include "store/segment.hpp"

namespace faro::detail {

/// One map's output, in pages of the pool.
class MemorySegment final : public Segment {
 public:
  /// Every page but the last is full. `index` holds an offset for each partition, and then the size.
  MemorySegment(int map, std::vector<StoredBuffer> pages, StoredBuffer index);

  void offsets(int first, std::span<std::uint64_t> into) const override;
  void read(std::uint64_t offset, std::span<char> into) const override;
  [[nodiscard]] std::size_t memory_bytes() const override { return memory_bytes_; }

  [[nodiscard]] std::vector<std::string_view> pieces() const;
  [[nodiscard]] std::vector<std::uint64_t> partition_bytes() const;

 private:
  [[nodiscard]] static std::span<const std::uint64_t> offsets_in(const StoredBuffer& index);

  const std::vector<StoredBuffer> pages_;
  const StoredBuffer index_;
  std::vector<std::uint64_t> page_ends_;
  std::size_t memory_bytes_;
};

}  // namespace faro::detail
