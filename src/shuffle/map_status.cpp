#include "shuffle/map_status.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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
    : rank_(rank), digest_(digest) {
  if (block_bytes.size() > static_cast<std::size_t>(detailed_limit)) {
    compress_highly(block_bytes);
    return;
  }
  sizes_.resize(block_bytes.size());
  std::transform(block_bytes.begin(), block_bytes.end(), sizes_.begin(), size_byte);
}

void MapStatus::compress_highly(std::span<const std::uint64_t> block_bytes) {
  bitmap_bytes_ = static_cast<std::uint32_t>(divide_up(block_bytes.size(), 8));
  sizes_.assign(bitmap_bytes_ + 1, '\0');
  std::uint64_t ordinary_bytes = 0;
  std::uint64_t ordinary_blocks = 0;
  for (std::size_t partition = 0; partition < block_bytes.size(); ++partition) {
    const std::uint64_t bytes = block_bytes[partition];
    if (bytes == 0) continue;
    sizes_[partition / 8] = static_cast<char>(sizes_[partition / 8] | 1 << partition % 8);
    if (bytes < kHugeBlockBytes) {
      ordinary_bytes += bytes;
      ++ordinary_blocks;
    } else {
      sizes_.append(kHugeEntryBytes, size_byte(bytes));
      store(&sizes_[sizes_.size() - kHugeEntryBytes], static_cast<int>(partition));
    }
  }
  sizes_[bitmap_bytes_] = size_byte(ordinary_bytes / std::max<std::uint64_t>(ordinary_blocks, 1));
}

std::uint64_t MapStatus::block_bytes(int partition) const {
  const auto index = static_cast<std::size_t>(partition);
  if (!is_highly_compressed()) return index < sizes_.size() ? size_from(sizes_[index]) : 0;
  if (index / 8 >= bitmap_bytes_ || (sizes_[index / 8] >> index % 8 & 1) == 0) return 0;
  for (std::size_t at = bitmap_bytes_ + 1; at < sizes_.size(); at += kHugeEntryBytes) {
    if (load<int>(&sizes_[at]) == partition) return size_from(sizes_[at + sizeof(int)]);
  }
  return size_from(sizes_[bitmap_bytes_]);
}

bool MapStatus::is_empty(IdRange partitions) const {
  const auto known = static_cast<int>(is_highly_compressed() ? std::size_t{bitmap_bytes_} * 8 : sizes_.size());
  for (int partition = partitions.first; partition < std::min(partitions.end, known); ++partition) {
    if (block_bytes(partition) != 0) return false;
  }
  return true;
}

}  // namespace faro::detail
