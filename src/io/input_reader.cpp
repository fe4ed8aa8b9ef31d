#include "io/input_reader.hpp"

#include <algorithm>
#include <string_view>

#include "io/file_pieces.hpp"
#include "io/unchanged.hpp"

namespace faro::detail {
namespace {

/// What is searched for is usually near, so reads start small.
constexpr std::size_t kFirstSearchBytes = 512;

}  // namespace

void InputReader::open(std::size_t file, std::uint64_t likely_end) {
  file_ = &files_.at(file);
  file_index_ = file;
  size_bytes_ = file_->kind == InputFile::Kind::kPlain ? file_->stored_bytes : plan_.file_range(file).size();
  decoded_offset_ = plan_.decoded().file_range(file).begin;
  likely_end_ = decoded_offset_ + likely_end;
  if (file_->kind == InputFile::Kind::kPlain) plain_ = open_unchanged(plan_.runtime(), *file_);
}

void InputReader::close() {
  if (plain_) require_unchanged(plan_.runtime(), *file_, *plain_);
  plain_.reset();
  decoder_.reset();
  file_ = nullptr;
}

std::size_t InputReader::read_at(std::uint64_t offset, std::span<char> into) {
  task_.throw_if_cancelled();
  if (plain_) {
    if (plain_->read_at(offset, into) != into.size()) file_->refuse_changed();
    return into.size();
  }
  if (plan_.has_whole_file_splits()) return decode_at(offset, into);
  for (std::size_t done = 0; done < into.size();) {
    done += decoded_at(decoded_offset_ + offset + done).copy(into.data() + done, into.size() - done);
  }
  return into.size();
}

std::size_t InputReader::decode_at(std::uint64_t offset, std::span<char> into) {
  if (!decoder_ || offset < decoder_offset_) {
    decoder_.reset();
    decoder_ =
        open_decoded(plan_.runtime(), task_.memory, {*file_, file_index_, {0, file_->stored_bytes}}, plan_.format());
    decoder_offset_ = 0;
  }
  const std::uint64_t end = offset + into.size();
  if (end >= plan_.file_range(file_index_).size()) {
    fail(kBadData, "{} holds over {}, which is too much for one of so many files", file_->name(), describe_size(end));
  }
  while (decoder_offset_ < end && !into.empty()) {
    task_.throw_if_cancelled();
    // What comes before `offset` is decoded into the same place, and overwritten.
    const std::size_t size =
        decoder_->read(decoder_offset_ < offset ? into.first(std::min(into.size(), offset - decoder_offset_))
                                                : into.subspan(decoder_offset_ - offset));
    decoder_offset_ += size;
    if (size != 0) continue;
    size_bytes_ = decoder_offset_;
    break;
  }
  return decoder_offset_ - std::min(offset, decoder_offset_);
}

std::string_view InputReader::decoded_at(std::uint64_t offset) {
  if (offset < map_range_.begin || offset >= map_range_.end) {
    const int map = plan_.decoded().map_at(offset);
    map_range_ = plan_.decoded().map_range(map);
    map_.emplace(task_, plan_.decoded().spool(), map,
                 std::clamp(likely_end_, map_range_.begin, map_range_.end) - map_range_.begin);
  }
  return map_->bytes_at(offset - map_range_.begin);
}

std::uint64_t InputReader::find(char byte, ByteRange range, std::span<char> buffer) {
  for (std::size_t size = kFirstSearchBytes; range.size() != 0; size *= 2) {
    size = std::min({size, buffer.size(), range.size()});
    const std::string_view bytes(buffer.data(), read_at(range.begin, buffer.first(size)));
    if (const std::size_t found = bytes.find(byte); found != std::string_view::npos) return range.begin + found;
    range.begin += bytes.size();
    if (bytes.size() < size) break;
  }
  return range.begin;
}

std::uint64_t InputReader::find_after_last(char byte, ByteRange range, std::span<char> buffer) {
  for (std::size_t size = kFirstSearchBytes; range.size() != 0; size *= 2) {
    size = std::min({size, buffer.size(), range.size()});
    range.end -= size;
    read_at(range.end, buffer.first(size));
    const std::size_t found = std::string_view(buffer.data(), size).rfind(byte);
    if (found != std::string_view::npos) return range.end + found + 1;
  }
  return range.begin;
}

std::uint64_t InputReader::count(char byte, ByteRange range, std::span<char> buffer) {
  std::uint64_t total = 0;
  while (range.size() != 0) {
    const std::span<char> part = buffer.first(std::min(buffer.size(), range.size()));
    read_at(range.begin, part);
    total += static_cast<std::uint64_t>(std::ranges::count(part, byte));
    range.begin += part.size();
  }
  return total;
}

}  // namespace faro::detail
