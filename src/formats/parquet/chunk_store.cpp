#include "formats/parquet/chunk_store.hpp"

#include <libdeflate.h>

namespace faro::detail::parquet {

ChunkStore::ChunkStore(const TaskResources& task, PageCodec codec)
    : task_(task),
      most_held_bytes_(task.memory.fair_share_bytes() / 16),
      compressor_(task.memory, codec),
      page_(task.memory),
      spill_(task.scratch),
      held_(task.memory) {}

GrowingBytes& ChunkStore::start_page() {
  page_.clear(4 * kMiB);
  return page_;
}

ChunkStore::Piece ChunkStore::add(PageHeader header, std::string_view page) {
  const std::string_view stored = compressor_.compress(page);
  if (std::max(page.size(), stored.size()) > std::size_t{std::numeric_limits<std::int32_t>::max()})
    fail(kBadData, "a row is too large for a page of Parquet, which has under 2 GiB");
  header.uncompressed_page_size = static_cast<std::int32_t>(page.size());
  header.compressed_page_size = static_cast<std::int32_t>(stored.size());
  header.crc = static_cast<std::int32_t>(libdeflate_crc32(0, stored.data(), stored.size()));
  const std::uint64_t offset = spill_.size() + held_.size();
  write_page_header(header, held_);
  const std::uint64_t header_bytes = spill_.size() + held_.size() - offset;
  if (held_.size() + stored.size() <= most_held_bytes_) {
    held_.append(stored);
  } else {
    spill_.append(held_.view());
    spill_.append(stored);
    held_.truncate(0);
  }
  return {offset, header_bytes + stored.size(), header_bytes + page.size()};
}

void ChunkStore::copy(const Piece& piece, ByteWriter& out) {
  task_.throw_if_cancelled();
  if (piece.offset >= spill_.size()) return out.append(held_.view().substr(piece.offset - spill_.size(), piece.size));
  for (std::uint64_t done = 0; done != piece.size; done += page_.size()) {
    const std::size_t size = std::min<std::uint64_t>(piece.size - done, kBatchBytes);
    spill_.since(piece.offset).read(done, {start_page().extend(size), size});
    out.append(page_.view());
  }
}

void ChunkStore::clear() {
  spill_.clear();
  held_.truncate(0);
}

}  // namespace faro::detail::parquet
