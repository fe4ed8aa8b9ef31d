// An index that is accepted is written back as the same bytes, and its extents agree with its sizes.
#include <algorithm>
#include <string>

#include "base/errors.hpp"
#include "fuzzer.hpp"
#include "store/index_file.hpp"

namespace faro::test {
namespace {

struct StringFile final : detail::File {
  std::size_t read(std::span<char> /*into*/) override { std::abort(); }

  std::size_t read_at(std::uint64_t offset, std::span<char> into) override {
    return bytes.copy(into.data(), into.size(), std::min<std::uint64_t>(offset, bytes.size()));
  }

  void write(std::span<const std::string_view> pieces) override {
    for (const std::string_view piece : pieces) bytes += piece;
  }

  detail::FileStatus status() override { return {.size_bytes = bytes.size()}; }
  void sync() override {}
  bool try_lock() override { return true; }
  void close() override {}

  std::string bytes;
};

}  // namespace

void fuzz(std::string_view input) {
  StringFile index;
  index.bytes = input;
  std::vector<std::uint64_t> sizes;
  try {
    std::vector<std::uint64_t> offsets(1 + input.size() / 32);
    read_offsets(index, input.size() / 64, offsets);
    sizes = read_index(index);
  } catch (const detail::CorruptData&) {
    return;
  }
  StringFile copy;
  write_index(copy, sizes);
  require(copy.bytes == input);
  for (std::size_t partition = 0; const std::uint64_t size : sizes) {
    std::array<std::uint64_t, 2> ends{};
    read_offsets(index, partition++, ends);
    require(ends[1] - ends[0] == size);
  }
}

}  // namespace faro::test
