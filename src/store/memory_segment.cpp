#include "store/memory_segment.hpp"

#include <algorithm>

namespace faro::detail {

MemorySegment::MemorySegment(int map, std::vector<StoredBuffer> pages, StoredBuffer index)
    : Segment({map}, offsets_in(index).back()),
      pages_(std::move(pages)),
      index_(std::move(index)),
      memory_bytes_(index_.charged_bytes()) {
  std::uint64_t end = 0;
  for (const StoredBuffer& page : pages_) {
    page_ends_.push_back(end = std::min(end + page.size(), size_bytes()));
    memory_bytes_ += page.charged_bytes();
  }
}

std::span<const std::uint64_t> MemorySegment::offsets_in(const StoredBuffer& index) {
  return {reinterpret_cast<const std::uint64_t*>(index.data()), index.size() / sizeof(std::uint64_t)};
}

void MemorySegment::offsets(int first, std::span<std::uint64_t> into) const {
  const std::span<const std::uint64_t> all = offsets_in(index_);
  for (auto next = static_cast<std::size_t>(first); std::uint64_t & offset : into)
    offset = all[std::min(next++, all.size() - 1)];
}

void MemorySegment::read(std::uint64_t offset, std::span<char> into) const {
  auto page = static_cast<std::size_t>(std::ranges::upper_bound(page_ends_, offset) - page_ends_.begin());
  for (; !into.empty(); ++page) {
    const std::uint64_t start = page == 0 ? 0 : page_ends_[page - 1];
    const std::string_view bytes(pages_[page].data(), page_ends_[page] - start);
    const std::size_t size = bytes.copy(into.data(), into.size(), offset - start);
    offset += size;
    into = into.subspan(size);
  }
}

std::vector<std::string_view> MemorySegment::pieces() const {
  std::vector<std::string_view> pieces;
  for (std::size_t page = 0; page < pages_.size(); ++page)
    pieces.emplace_back(pages_[page].data(), page_ends_[page] - (page == 0 ? 0 : page_ends_[page - 1]));
  return pieces;
}

std::vector<std::uint64_t> MemorySegment::partition_bytes() const {
  const std::span<const std::uint64_t> all = offsets_in(index_);
  std::vector<std::uint64_t> sizes(all.size() - 1);
  std::transform(all.begin() + 1, all.end(), all.begin(), sizes.begin(), std::minus<>());
  return sizes;
}

}  // namespace faro::detail
