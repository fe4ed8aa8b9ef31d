#include "formats/parquet/extent.hpp"

namespace faro::detail::parquet {
namespace {

constexpr const char* kPastTheEnd = "a length or an offset reaches past the end of its data";

}  // namespace

void refuse_damage(std::string_view fault) { throw BadFile(fmt::format("it is damaged: {}", fault)); }

Extent Extent::slice(std::uint64_t from, std::uint64_t count) const {
  require_sound(from <= size && count <= size - from, kPastTheEnd);
  return {memory, file, offset + from, count};
}

void Extent::read(std::uint64_t from, std::span<char> into) const {
  const Extent wanted = slice(from, into.size());
  if (into.empty()) return;
  if (file == nullptr) return copy_bytes(into.data(), {memory + wanted.offset, into.size()});
  require_sound(file->read_at(wanted.offset, into) == into.size(), "the file ends early");
}

Cursor::Cursor(Extent extent, Windows windows) : extent_(extent) {
  if (extent.size == 0) return;
  if (extent.file != nullptr) {
    window_ = windows.memory->allocate(std::min<std::uint64_t>(windows.bytes, extent.size));
    return;
  }
  at_ = extent.memory + extent.offset;
  end_ = at_ + extent.size;
  fetched_ = extent.size;
}

std::uint64_t Cursor::take_varint() {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = take_bits<std::uint8_t>();
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  refuse_damage("a number has too many bytes");
}

void Cursor::skip(std::uint64_t count) {
  require_sound(count <= left(), kPastTheEnd);
  const std::size_t from_window = std::min<std::uint64_t>(count, held());
  at_ += from_window;
  fetched_ += count - from_window;
}

void Cursor::refill(std::size_t count) {
  require_sound(count <= left(), kPastTheEnd);
  const std::size_t kept = held();
  std::copy(at_, end_, window_.data());
  const std::size_t fresh = std::min<std::uint64_t>(window_.size() - kept, extent_.size - fetched_);
  extent_.read(fetched_, {window_.data() + kept, fresh});
  fetched_ += fresh;
  at_ = window_.data();
  end_ = at_ + kept + fresh;
}

void Cursor::read_slowly(std::span<char> into) {
  if (into.size() <= kMostTaken) return copy_bytes(into.data(), {take(into.size()), into.size()});
  extent_.read(position(), into);
  skip(into.size());
}

void SpillFile::append(std::string_view bytes) {
  if (!name_) {
    writer_ = name_.emplace(scratch_).open(FileSystem::Mode::kCreatePrivate);
    reader_ = name_->open(FileSystem::Mode::kRead);
  }
  writer_->write_all(bytes);
  size_ += bytes.size();
}

void SpillFile::clear() {
  reader_.reset();
  writer_.reset();
  name_.reset();
  size_ = 0;
}

char* GrowingBytes::extend(std::size_t count) {
  if (count >= room()) make_room(count);
  truncate(size() + count);
  return data() + size() - count;
}

void GrowingBytes::clear(std::size_t most_kept_bytes) {
  if (buffer_.size() > most_kept_bytes) buffer_ = {};
  truncate(0);
}

void GrowingBytes::make_room(std::size_t bytes) {
  // Small buffers come in few sizes, so that the pool can reuse them.
  const std::size_t needed = std::max(size() + bytes + 1, Windows::kLeastBytes);
  Buffer larger = memory_.allocate_large(needed < kMiB ? std::bit_ceil(needed + kRecordPadding) - kRecordPadding
                                                       : std::max(needed, size() + size() / 2));
  std::ranges::copy(view(), larger.data());
  use_buffer(larger.data(), size(), larger.size());
  buffer_ = std::move(larger);
}

}  // namespace faro::detail::parquet
