// Whatever a peer sends, a chunk is refused or its pieces lie inside it. The checksums are made right first, so that
// the fuzzer gets past them.
#include "base/checksum.hpp"
#include "base/errors.hpp"
#include "fuzzer.hpp"
#include "store/chunk.hpp"

namespace faro::test {
namespace {

/// The input is the header's position and left bytes, a count of directory entries, those, and the blocks.
std::string with_checksums(std::string_view input) {
  constexpr std::size_t kPlaceBytes = 24;
  if (input.size() <= kPlaceBytes) return std::string(input);
  std::string_view rest = input.substr(kPlaceBytes + 1);
  std::vector<detail::DirectoryEntry> entries;
  while (entries.size() < static_cast<unsigned char>(input[kPlaceBytes]) &&
         rest.size() >= sizeof(detail::DirectoryEntry)) {
    entries.push_back(detail::load<detail::DirectoryEntry>(rest.data()));
    rest.remove_prefix(sizeof(detail::DirectoryEntry));
  }
  std::string blocks(detail::directory_bytes(entries.size()), '\0');
  write_directory(entries, blocks.data());
  blocks += rest;

  detail::StringWriter chunk;
  chunk.append(input.substr(0, kPlaceBytes));
  chunk.append_bits(std::uint64_t{blocks.size()});
  chunk.append_bits(detail::checksum(0, chunk.view(), ""));
  return std::string(chunk.view()) + blocks;
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string bytes = with_checksums(input);
  try {
    for (const detail::Chunk::Piece& piece : detail::Chunk::parse(bytes).pieces) {
      require(piece.bytes.data() >= bytes.data() &&
              piece.bytes.data() + piece.bytes.size() <= bytes.data() + bytes.size());
    }
  } catch (const detail::CorruptData&) {
    return;
  }
}

}  // namespace faro::test
