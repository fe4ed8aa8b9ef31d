#include "store/segment.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace faro::detail {

Extent Segment::extent(int partition) const {
  std::array<std::uint64_t, 2> ends{};
  offsets(partition, ends);
  return {ends[0], ends[1] - ends[0]};
}

void Segment::list_blocks(int partition, std::vector<Block>& blocks, const Read& read_bytes) const {
  const Extent all = extent(partition);
  if (all.size_bytes == 0) return;
  if (!has_directories()) return blocks.push_back({{partition, maps_.front()}, all});
  // No directory is longer than this, so one read is enough.
  std::string bytes(std::min<std::uint64_t>(directory_bytes(maps_.size()), all.size_bytes), '\0');
  read_bytes ? read_bytes(all.offset, bytes) : read(all.offset, bytes);
  const Directory directory(bytes);
  std::uint64_t offset = all.offset + directory_bytes(directory.size());
  for (std::size_t index = 0; index < directory.size(); ++index) {
    const DirectoryEntry entry = directory[index];
    blocks.push_back({entry.id, {std::exchange(offset, offset + entry.size_bytes), entry.size_bytes}});
  }
}

}  // namespace faro::detail
