#include "memory/mapping.hpp"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <new>

#include "base/sizes.hpp"
#include "faro/detail/records.hpp"

namespace faro::detail {

Mapping::Mapping(std::size_t size_bytes) : size_(size_bytes) {
  // Huge pages spare most page faults and TLB misses, but only aligned ranges get them.
  const std::size_t slack = size_bytes >= kHugePageBytes ? kHugePageBytes : 0;
  void* const mapped = mmap(nullptr, size_bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<char*>(mapped);
  if (slack == 0) return;

  const auto address = reinterpret_cast<std::uintptr_t>(mapped);
  const std::size_t lead = round_up(address, kHugePageBytes) - address;
  if (lead != 0) munmap(data_, lead);
  data_ += lead;
  munmap(data_ + size_bytes, slack - lead);
  madvise(data_, size_bytes, MADV_HUGEPAGE);
}

void Mapping::advise_huge_pages(void* data, std::size_t size_bytes) {
  if (std::align(kHugePageBytes, kHugePageBytes, data, size_bytes) == nullptr) return;
  madvise(data, size_bytes - size_bytes % kHugePageBytes, MADV_HUGEPAGE);
}

Mapping::~Mapping() {
  if (data_ == nullptr) return;
  ASAN_UNPOISON_MEMORY_REGION(data_, size_);
  munmap(data_, size_);
}

void Mapping::grow(std::size_t size_bytes) {
  void* const moved = mremap(data_, size_, size_bytes, MREMAP_MAYMOVE);
  if (moved == MAP_FAILED) throw std::bad_alloc();
  data_ = static_cast<char*>(moved);
  size_ = size_bytes;
}

std::size_t Mapping::size_for(std::size_t bytes) {
  static const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 32, 1);
  return round_up(round_up(bytes, step) + kRecordPadding, page_bytes);
}

}  // namespace faro::detail
