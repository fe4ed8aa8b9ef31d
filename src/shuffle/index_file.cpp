#include "shuffle/index_file.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kOffsetBytes = sizeof(std::uint64_t);
constexpr std::size_t kMostOffsetsAtOnce = 128;

std::uint64_t size_between(std::uint64_t begin, std::uint64_t end) {
  if (end < begin || end > std::numeric_limits<std::int64_t>::max())
    throw CorruptData("the index's offsets do not rise");
  return end - begin;
}

void read_offsets(File& index, std::size_t first, std::span<std::uint64_t> offsets) {
  const std::span<char> bytes(reinterpret_cast<char*>(offsets.data()), offsets.size_bytes());
  if (index.read_at(first * kOffsetBytes, bytes) != bytes.size()) throw CorruptData("the index is cut short");
  for (std::uint64_t& offset : offsets) offset = swap_bytes(offset);
}

}  // namespace

void write_index(File& index, std::span<const std::uint64_t> partition_bytes) {
  std::string pending(kOffsetBytes, '\0');
  std::uint64_t offset = 0;
  for (const std::uint64_t bytes : partition_bytes) {
    if (pending.size() >= 64 * kKiB) index.write_all(std::exchange(pending, {}));
    offset += bytes;
    pending.resize(pending.size() + kOffsetBytes);
    store(&pending[pending.size() - kOffsetBytes], swap_bytes(offset));
  }
  index.write_all(pending);
}

std::vector<std::uint64_t> read_index(File& index) {
  const std::uint64_t size = index.status().size_bytes;
  if (size == 0 || size % kOffsetBytes != 0 || size / kOffsetBytes > kMaxPartitions + 1) {
    throw CorruptData(fmt::format("{} bytes is not the size of an index", size));
  }
  std::vector<std::uint64_t> sizes(size / kOffsetBytes);
  read_offsets(index, 0, sizes);
  if (sizes.front() != 0) throw CorruptData("the index's first offset is not 0");
  std::transform(sizes.begin(), sizes.end() - 1, sizes.begin() + 1, sizes.begin(), size_between);
  sizes.pop_back();
  return sizes;
}

Extent read_extent(File& index, IdRange partitions) {
  // Offsets that are near each other are read at once, since the call is most of the cost.
  std::array<std::uint64_t, kMostOffsetsAtOnce> offsets;
  const auto first = static_cast<std::size_t>(partitions.first);
  const auto count = static_cast<std::size_t>(partitions.size()) + 1;
  const std::span<std::uint64_t> read = std::span(offsets).first(count <= offsets.size() ? count : 2);
  read_offsets(index, first, read);
  if (count > offsets.size()) read_offsets(index, first + count - 1, read.last(1));
  return {read.front(), size_between(read.front(), read.back())};
}

}  // namespace faro::detail
