// An index that is accepted is written back as the same bytes, and its extents agree with its sizes.
#include <algorithm>
#include <string>

#include "base/errors.hpp"
#include "fuzzer.hpp"
#include "shuffle/index_file.hpp"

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
    static_cast<void>(read_extent(index, {0, 1 + static_cast<int>(input.size() / 32)}));
    sizes = read_index(index);
  } catch (const detail::CorruptData&) {
    return;
  }
  StringFile copy;
  write_index(copy, sizes);
  require(copy.bytes == input);
  for (int partition = 0; const std::uint64_t size : sizes) {
    require(read_extent(index, detail::IdRange::only(partition++)).size_bytes == size);
  }
}

}  // namespace faro::test
