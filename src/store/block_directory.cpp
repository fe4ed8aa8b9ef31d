#include "store/block_directory.hpp"

#include "base/errors.hpp"

namespace faro::detail {

void write_directory(std::span<const DirectoryEntry> entries, char* into) {
  const std::string_view bytes(reinterpret_cast<const char*>(entries.data()), entries.size_bytes());
  const auto size = static_cast<std::uint32_t>(bytes.size());
  FrameHeader header{.codec = kDirectoryCodec, .stored_bytes = size, .raw_bytes = size};
  header.checksum = header.compute_checksum(bytes);
  store(into, header);
  bytes.copy(into + sizeof header, bytes.size());
}

std::size_t Directory::size_of(std::string_view bytes) {
  const auto header = bytes.size() >= sizeof(FrameHeader) ? load<FrameHeader>(bytes.data()) : FrameHeader{};
  if (header.codec != kDirectoryCodec || header.stored_bytes != header.raw_bytes ||
      header.stored_bytes % sizeof(DirectoryEntry) != 0) {
    throw CorruptData("a directory of blocks is damaged");
  }
  return sizeof header + header.stored_bytes;
}

Directory::Directory(std::string_view bytes) {
  const std::size_t size = size_of(bytes);
  const auto header = load<FrameHeader>(bytes.data());
  entries_ = bytes.substr(sizeof header, header.stored_bytes);
  if (size > bytes.size() || header.compute_checksum(entries_) != header.checksum)
    throw CorruptData("a directory of blocks fails its checksum");
}

}  // namespace faro::detail
