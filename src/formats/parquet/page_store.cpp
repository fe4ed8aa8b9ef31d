#include "formats/parquet/page_store.hpp"

#include <libdeflate.h>

namespace faro::detail::parquet {

PageStore::PageStore(const TaskResources& task, std::size_t leaves)
    : task_(task),
      largest_bytes_(task.memory.fair_share_bytes() / 16),
      room_bytes_(task.memory.fair_share_bytes() / 6),
      windows_{&task.memory, std::clamp(room_bytes_ / 8 / (leaves + 1), Windows::kLeastBytes, Windows::kMostBytes)},
      stored_(task.memory),
      spill_(task.scratch),
      decompressor_(task.memory, spill_) {}

PageStore::Held PageStore::try_hold(std::uint64_t bytes) {
  // A window would be no smaller.
  const std::size_t counted = bytes <= windows_.bytes ? 0 : bytes;
  if (counted > std::min(room_bytes_, largest_bytes_)) return nullptr;
  auto buffer = std::make_unique<Buffer>(task_.memory.allocate(bytes));
  room_bytes_ -= counted;
  return {buffer.release(), [this, counted](Buffer* held) {
            room_bytes_ += counted;
            std::default_delete<Buffer>()(held);
          }};
}

void PageStore::for_each_piece(Extent bytes, const std::function<void(std::string_view)>& visit) const {
  if (bytes.file == nullptr) return visit({bytes.memory + bytes.offset, bytes.size});
  const Buffer buffer = task_.memory.allocate(Windows::kMostBytes);
  while (bytes.size != 0) {
    const std::size_t size = std::min<std::uint64_t>(bytes.size, buffer.size());
    bytes.read(0, {buffer.data(), size});
    visit({buffer.data(), size});
    bytes = bytes.after(size);
  }
}

PageStore::Page PageStore::load(const PageHeader& header, PageCodec codec, Extent stored) {
  task_.throw_if_cancelled();
  task_.metrics.input_bytes += stored.size;
  const DataPageHeaderV2 v2 =
      header.type == PageType::kDataV2 ? header.data_v2.value_or(DataPageHeaderV2{}) : DataPageHeaderV2{};
  // In version 2 the levels are never compressed, and a page that has only nulls may have nothing after them.
  const std::uint64_t level_bytes = std::uint64_t{static_cast<std::uint32_t>(v2.definition_levels_byte_length)} +
                                    static_cast<std::uint32_t>(v2.repetition_levels_byte_length);
  const bool is_plain = codec == PageCodec::kNone || !v2.is_compressed || stored.size == level_bytes;
  const std::uint64_t size = is_plain ? stored.size : static_cast<std::uint64_t>(header.uncompressed_page_size);
  require_sound(header.uncompressed_page_size >= 0 && level_bytes <= std::min(size, stored.size),
                "a page's header has a bad size");

  const Held held = stored.size <= largest_bytes_ ? try_hold(size) : nullptr;
  if (held) {
    stored_.truncate(0);
    const std::span<char> into(is_plain ? held->data() : stored_.extend(stored.size), stored.size);
    stored.read(0, into);
    stored = Extent::of({into.data(), into.size()});
  }
  if (header.crc) {
    std::uint32_t crc = 0;
    for_each_piece(stored, [&](std::string_view piece) { crc = libdeflate_crc32(crc, piece.data(), piece.size()); });
    require_sound(crc == static_cast<std::uint32_t>(*header.crc), "a page's checksum differs");
  }
  if (is_plain) return {stored, held};
  if (held) {
    stored.read(0, {held->data(), level_bytes});
    if (size != level_bytes)
      decompressor_.decompress(codec, stored_.view().substr(level_bytes), held->as<char>().subspan(level_bytes));
    return {Extent::of({held->data(), size}), held};
  }
  const std::uint64_t start = spill_.size();
  for_each_piece(stored.slice(0, level_bytes), [this](std::string_view piece) { spill_.append(piece); });
  decompressor_.spill(codec, stored.after(level_bytes), size - level_bytes);
  return {spill_.since(start)};
}

}  // namespace faro::detail::parquet
