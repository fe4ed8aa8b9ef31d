#include "store/chunk.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace faro::detail {

Chunk Chunk::parse(std::string_view bytes) {
  const auto header = bytes.size() >= sizeof(ChunkHeader) ? load<ChunkHeader>(bytes.data()) : ChunkHeader{};
  const bool has_stated_size = bytes.size() == sizeof header + header.block_bytes + header.fault_bytes;
  Chunk chunk{{}, header.next, has_stated_size ? bytes.substr(sizeof header + header.block_bytes) : ""};
  if (!has_stated_size || header.compute_checksum(chunk.fault) != header.checksum)
    throw CorruptData("a chunk is cut short or damaged");
  for (std::string_view rest = bytes.substr(sizeof header, header.block_bytes); !rest.empty();) {
    const Directory directory(rest);
    rest.remove_prefix(directory_bytes(directory.size()));
    for (std::size_t index = 0; index < directory.size(); ++index) {
      const DirectoryEntry entry = directory[index];
      const std::uint64_t size = entry.size_bytes - (entry.id == header.next.id ? header.left_bytes : 0);
      if (size > rest.size()) throw CorruptData("a block runs past the end of its chunk");
      chunk.pieces.push_back({entry.id, entry.size_bytes, rest.substr(0, size)});
      rest.remove_prefix(size);
    }
  }
  std::ranges::sort(chunk.pieces, {}, &Piece::id);
  return chunk;
}

}  // namespace faro::detail
