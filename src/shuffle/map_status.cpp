#include "shuffle/map_status.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/sizes.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

constexpr double kBase = 1.1;
/// Spark's threshold for a block whose size must not be lost in the mean.
constexpr std::uint64_t kHugeBlockBytes = 100 * kMiB;
constexpr std::size_t kHugeEntryBytes = sizeof(int) + 1;

char size_byte(std::uint64_t bytes) { return static_cast<char>(MapStatus::compress_size(bytes)); }
std::uint64_t size_from(char byte) { return MapStatus::decompress_size(static_cast<std::uint8_t>(byte)); }

}  // namespace

std::uint8_t MapStatus::compress_size(std::uint64_t bytes) {
  if (bytes <= 1) return static_cast<std::uint8_t>(bytes);
  return static_cast<std::uint8_t>(std::min(255.0, std::ceil(std::log(static_cast<double>(bytes)) / std::log(kBase))));
}

std::uint64_t MapStatus::decompress_size(std::uint8_t compressed) {
  static const auto sizes = [] {
    std::array<std::uint64_t, 256> table{};
    for (std::size_t power = 1; power < table.size(); ++power) {
      table.at(power) = static_cast<std::uint64_t>(std::pow(kBase, static_cast<double>(power)));
    }
    return table;
  }();
  return sizes.at(compressed);
}

MapStatus::MapStatus(int rank, std::span<const std::uint64_t> block_bytes, int detailed_limit, std::uint64_t digest)
    : rank_(rank),
      is_highly_compressed_(block_bytes.size() > static_cast<std::size_t>(detailed_limit)),
      digest_(digest) {
  while (!block_bytes.empty() && block_bytes.back() == 0) block_bytes = block_bytes.first(block_bytes.size() - 1);
  filled_.end = static_cast<int>(block_bytes.size());
  for (; !block_bytes.empty() && block_bytes.front() == 0; ++filled_.first) block_bytes = block_bytes.subspan(1);
  if (is_highly_compressed_) {
    compress_highly(block_bytes);
    return;
  }
  sizes_.resize(block_bytes.size());
  std::transform(block_bytes.begin(), block_bytes.end(), sizes_.begin(), size_byte);
}

void MapStatus::compress_highly(std::span<const std::uint64_t> block_bytes) {
  has_bitmap_ = std::ranges::find(block_bytes, std::uint64_t{0}) != block_bytes.end();
  sizes_.assign(huge_entries_start(), '\0');
  std::uint64_t ordinary_bytes = 0;
  std::uint64_t ordinary_blocks = 0;
  for (std::size_t index = 0; index < block_bytes.size(); ++index) {
    const std::uint64_t bytes = block_bytes[index];
    if (bytes == 0) continue;
    if (has_bitmap_) sizes_[1 + index / 8] = static_cast<char>(sizes_[1 + index / 8] | 1 << index % 8);
    if (bytes < kHugeBlockBytes) {
      ordinary_bytes += bytes;
      ++ordinary_blocks;
    } else {
      sizes_.append(kHugeEntryBytes, size_byte(bytes));
      store(&sizes_[sizes_.size() - kHugeEntryBytes], static_cast<std::uint32_t>(index));
    }
  }
  sizes_.front() = size_byte(ordinary_bytes / std::max<std::uint64_t>(ordinary_blocks, 1));
}

std::size_t MapStatus::huge_entries_start() const {
  return 1 + (has_bitmap_ ? divide_up(static_cast<std::size_t>(filled_.end - filled_.first), 8) : 0);
}

bool MapStatus::has_bytes_at(std::size_t index) const {
  if (!is_highly_compressed_) return sizes_[index] != 0;
  return !has_bitmap_ || (sizes_[1 + index / 8] >> index % 8 & 1) != 0;
}

std::uint64_t MapStatus::block_bytes(int partition) const {
  const auto index = static_cast<std::size_t>(partition - filled_.first);
  if (!filled_.contains(partition) || !has_bytes_at(index)) return 0;
  if (!is_highly_compressed_) return size_from(sizes_[index]);
  for (std::size_t at = huge_entries_start(); at < sizes_.size(); at += kHugeEntryBytes) {
    if (load<std::uint32_t>(&sizes_[at]) == index) return size_from(sizes_[at + sizeof(std::uint32_t)]);
  }
  return size_from(sizes_.front());
}

std::uint64_t MapStatus::size_bytes() const {
  std::uint64_t bytes = 0;
  for (int partition = filled_.first; partition < filled_.end; ++partition) bytes += block_bytes(partition);
  return bytes;
}

void MapStatus::add_block_steps(std::span<std::uint64_t> steps) const {
  // In a large job, which may have billions of blocks, all of a map's usually count as its mean.
  const bool are_alike = is_highly_compressed_ && sizes_.size() == 1;
  std::uint64_t before = 0;
  for (int partition = filled_.first; partition < filled_.end; partition += are_alike ? filled_.size() : 1) {
    const std::uint64_t bytes = block_bytes(partition);
    steps[static_cast<std::size_t>(partition)] += bytes - std::exchange(before, bytes);
  }
  steps[static_cast<std::size_t>(filled_.end)] -= before;
}

bool MapStatus::is_empty(IdRange partitions) const {
  const int end = std::min(partitions.end, filled_.end);
  for (int partition = std::max(partitions.first, filled_.first); partition < end; ++partition) {
    if (has_bytes_at(static_cast<std::size_t>(partition - filled_.first))) return false;
  }
  return true;
}

}  // namespace faro::detail
