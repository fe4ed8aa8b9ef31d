#include "store/map_output_writer.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace faro::detail {
namespace {

constexpr std::size_t kLeastOutputPageBytes = 4 * kKiB;
constexpr std::size_t kLargestPagesInShare = 256;

}  // namespace

void MapOutputWriter::write(std::span<const std::string_view> pieces) {
  if (!files_ && pages_.empty() && !store_.wants_in_memory(name_.shuffle)) spill();
  std::size_t coming_bytes = 0;
  for (const std::string_view piece : pieces) coming_bytes += piece.size();
  for (; !files_ && !pieces.empty(); pieces = pieces.subspan(1)) {
    const std::string_view rest = copy_to_pages(pieces.front(), coming_bytes);
    coming_bytes -= pieces.front().size();
    if (rest.empty()) continue;
    spill();
    files_->write({&rest, 1}, partition_bytes);
  }
  if (!pieces.empty()) files_->write(pieces, partition_bytes);
}

std::string_view MapOutputWriter::copy_to_pages(std::string_view bytes, std::size_t coming_bytes) {
  while (!bytes.empty()) {
    if (free_bytes_ == 0) {
      // The size is not known yet. Pages grow with it, so that few are needed and the last wastes little.
      const std::size_t size = std::clamp(
          std::bit_floor(std::max(page_bytes_ / 4, coming_bytes)), kLeastOutputPageBytes,
          std::max(Mapping::kHugePageBytes, std::bit_floor(task_.memory.fair_share_bytes() / kLargestPagesInShare)));
      Buffer page = task_.memory.allocate_if_spare(size);
      if (!page) break;
      page_bytes_ += free_bytes_ = size;
      pages_.push_back(std::move(page));
    }
    const std::size_t size = bytes.copy(pages_.back().data() + pages_.back().size() - free_bytes_, free_bytes_);
    free_bytes_ -= size;
    coming_bytes -= size;
    bytes.remove_prefix(size);
  }
  return bytes;
}

void MapOutputWriter::spill() {
  std::vector<std::string_view> held;
  for (const Buffer& page : pages_)
    held.emplace_back(page.data(), page.size() - (&page == &pages_.back() ? free_bytes_ : 0));
  files_.emplace(store_.make_writer(name_)).write(held, partition_bytes);
  pages_.clear();
  page_bytes_ = free_bytes_ = 0;
}

std::vector<std::uint64_t> MapOutputWriter::commit() {
  if (partition_bytes.empty()) return {};
  partition_bytes.resize(std::max(partition_bytes.size(), static_cast<std::size_t>(name_.partitions)));
  Buffer index =
      files_ ? Buffer() : task_.memory.allocate_if_spare((partition_bytes.size() + 1) * sizeof(std::uint64_t));
  if (!index) {
    if (!files_) spill();
    return store_.commit(name_, files_->finish(partition_bytes));
  }
  const std::span<std::uint64_t> offsets = index.as<std::uint64_t>();
  offsets.front() = 0;
  std::partial_sum(partition_bytes.begin(), partition_bytes.end(), offsets.begin() + 1);
  std::vector<StoredBuffer> pages;
  for (Buffer& page : std::exchange(pages_, {})) pages.push_back(task_.memory.hand_over(std::move(page)));
  page_bytes_ = 0;
  return store_.commit(
      name_, std::make_shared<MemorySegment>(name_.map, std::move(pages), task_.memory.hand_over(std::move(index))));
}

}  // namespace faro::detail
