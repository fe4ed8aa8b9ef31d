#include "store/index_file.hpp"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kOffsetBytes = sizeof(std::uint64_t);

}  // namespace

void read_offsets(File& index, std::size_t first, std::span<std::uint64_t> offsets) {
  const std::span<char> bytes(reinterpret_cast<char*>(offsets.data()), offsets.size_bytes());
  if (index.read_at(first * kOffsetBytes, bytes) != bytes.size()) throw CorruptData("the index is cut short");
  for (std::uint64_t& offset : offsets) offset = swap_bytes(offset);
  if (!std::ranges::is_sorted(offsets) || offsets.back() > std::numeric_limits<std::int64_t>::max()) {
    throw CorruptData("the index's offsets do not rise");
  }
}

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
  std::transform(sizes.begin(), sizes.end() - 1, sizes.begin() + 1, sizes.begin(),
                 [](std::uint64_t begin, std::uint64_t end) { return end - begin; });
  sizes.pop_back();
  return sizes;
}

}  // namespace faro::detail
