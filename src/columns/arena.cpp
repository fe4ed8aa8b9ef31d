#include "columns/arena.hpp"

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "cluster/cluster.hpp"

namespace faro::detail {
namespace {

/// A page above this holds a large value, and is not kept for the next batch.
constexpr std::size_t kMostKeptPageBytes = 512 * kKiB;
constexpr std::size_t kLeastHeapPageBytes = kKiB;
constexpr std::size_t kMostHeapBytes = 2 * kMiB;

}  // namespace

void Arena::reset() {
  std::erase_if(pages_, [](const Buffer& page) { return page.size() > kMostKeptPageBytes; });
  heap_pages_.clear();
  next_page_ = used_bytes_ = 0;
  cursor_ = end_ = nullptr;
}

char* Arena::open_page(std::size_t bytes) {
  if (bytes > Cluster::kLongestRecordBytes)
    fail(kBadData, "a value would be over {} long", describe_size(Cluster::kLongestRecordBytes));
  std::span<char> page;
  if (memory_ != nullptr) {
    page = task_page(bytes);
  } else if (used_bytes_ + bytes > kMostHeapBytes) {
    fail(kBadUsage, "a constant in the query is over {} long", describe_size(kMostHeapBytes));
  } else {
    const std::size_t size = std::max(bytes, kLeastHeapPageBytes);
    page = {heap_pages_.emplace_back(size + kRecordPadding).data(), size};
  }
  used_bytes_ += page.size();
  end_ = page.data() + page.size();
  return page.data();
}

std::span<char> Arena::task_page(std::size_t bytes) {
  if (next_page_ == pages_.size()) pages_.emplace_back();
  Buffer& page = pages_[next_page_++];
  if (!page || page.size() < bytes) {
    page = {};
    page =
        bytes > kMostKeptPageBytes ? memory_->allocate_large(bytes) : memory_->allocate(std::max(bytes, page_bytes_));
  }
  return page.as<char>();
}

}  // namespace faro::detail
