#include "memory/page_list.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kFirstPageBytes = 64 * kKiB;
constexpr std::size_t kLargestPageBytes = std::size_t{1} << PageList::kOffsetBits;

}  // namespace

std::string_view PageList::page(std::size_t index) const {
  const Page& page = pages_[index];
  return {page.buffer.data(), index + 1 == pages_.size() ? page.buffer.size() - room_ : page.used_bytes};
}

Buffer PageList::detach_page(const char* address) {
  for (Page& page : pages_) {
    const char* const begin = page.buffer.data();
    if (std::less_equal()(begin, address) && std::less()(address, begin + page.buffer.size())) {
      return std::move(page.buffer);
    }
  }
  return {};
}

bool PageList::add_page(std::size_t bytes, const Growth& growth) {
  // Reach huge pages soon, then stay there: pages of one size are always reusable.
  const std::size_t wanted = std::max(std::min(3 * size_bytes_, Mapping::kHugePageBytes), size_bytes_ / 64);
  const std::size_t most = std::clamp(growth.fair_share_bytes() / 16, kFirstPageBytes, kLargestPageBytes);
  Buffer buffer = growth.allocate(std::max(bytes, std::bit_floor(std::clamp(wanted, kFirstPageBytes, most))));
  if (!buffer) return false;

  if (!pages_.empty()) pages_.back().used_bytes = page(pages_.size() - 1).size();
  const Buffer& added = pages_.emplace_back(Page{std::move(buffer)}).buffer;
  cursor_ = added.data();
  room_ = added.size();
  size_bytes_ += room_;
  return true;
}

}  // namespace faro::detail
