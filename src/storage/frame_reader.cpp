#include "storage/frame_reader.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "storage/frame_codec.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

/// A header sizes a buffer before its checksum can be checked, so its fields must at least agree with each other.
bool is_plausible(const FrameHeader& header) {
  if (header.version != kFrameVersion || header.records == 0 || header.stored_bytes == 0) return false;
  if (header.codec == Codec::kZstd) return header.stored_bytes < header.raw_bytes && header.raw_bytes <= kFrameBytes;
  return header.codec == Codec::kNone && header.stored_bytes == header.raw_bytes &&
         (header.raw_bytes <= kFrameBytes || header.records == 1);
}

}  // namespace

FrameReader::FrameReader(TaskMemory& memory) : memory_(memory), buffer_(memory.allocate(kFrameBytes)), batch_() {}

void FrameReader::start(ByteSource& source, std::uint64_t size_bytes) {
  source_ = &source;
  unread_bytes_ = unverified_bytes_ = size_bytes;
  peeked_ = false;
  undecoded_records_ = 0;
}

RecordBatch FrameReader::next() {
  if (undecoded_records_ == 0 && !load_frame()) return {};
  const RecordBatch batch(batch_.data(), std::min(undecoded_records_, kBatchRecords));
  const char* at = undecoded_.data();
  const char* const end = at + undecoded_.size();
  for (RecordView& record : batch) {
    record = load_record(at, header_.partition);
    if (end - record.data < std::ptrdiff_t{record.size} ||
        std::max(record.key_size, record.value_offset) > record.size) {
      throw CorruptData("a record runs past the end of its frame");
    }
    at = record.data + record.size;
  }
  undecoded_ = {at, end};
  if (undecoded_records_ == batch.size() && at != end) throw CorruptData("a frame holds more than its stated records");
  undecoded_records_ -= batch.size();
  return batch;
}

const FrameHeader* FrameReader::peek() {
  if (peeked_) return &header_;
  // A large buffer is given back at once, so that the readers of a merge hold only one between them.
  fit_buffer(kFrameBytes);
  if (unread_bytes_ == 0) return nullptr;
  read_exactly({reinterpret_cast<char*>(&header_), sizeof header_});
  if (!is_plausible(header_) || header_.stored_bytes > unread_bytes_) {
    throw DamagedFrame("a frame's header is damaged, or is not of a version that this faro reads");
  }
  peeked_ = true;
  return &header_;
}

std::string_view FrameReader::read_stored() {
  peeked_ = false;
  // A large record is copied all the same, since that also makes room for its decoded copies.
  std::string_view stored = header_.stored_bytes <= kFrameBytes ? source_->borrow(header_.stored_bytes) : "";
  unread_bytes_ -= stored.size();
  if (stored.empty()) {
    fit_buffer(header_.stored_bytes);
    read_exactly({buffer_.data(), header_.stored_bytes});
    stored = {buffer_.data(), header_.stored_bytes};
  }
  if (header_.compute_checksum(stored) != header_.checksum) throw DamagedFrame("a frame fails its checksum");
  unverified_bytes_ = unread_bytes_;
  return stored;
}

void FrameReader::read_exactly(std::span<char> into) {
  if (into.size() > unread_bytes_ || source_->read(into) != into.size()) throw DamagedFrame("a frame is cut short");
  unread_bytes_ -= into.size();
}

void FrameReader::fit_buffer(std::size_t bytes) {
  const bool large = bytes > kFrameBytes;
  if (large ? bytes <= buffer_.size() : buffer_.size() == kFrameBytes) return;
  buffer_ = {};
  buffer_ = large ? memory_.allocate_for_record(bytes) : memory_.allocate(kFrameBytes);
}

bool FrameReader::load_frame() {
  if (peek() == nullptr) return false;
  unpack(read_stored());
  return true;
}

void FrameReader::unpack(std::string_view stored) {
  undecoded_ = stored;
  undecoded_records_ = header_.records;
  if (header_.codec == Codec::kZstd) {
    decompress_frame(stored, {buffer_.data(), header_.raw_bytes});
    undecoded_ = {buffer_.data(), header_.raw_bytes};
  }
}

FrameFileReader::FrameFileReader(TaskMemory& memory, FileSystem& files, std::string path, std::uint64_t size_bytes)
    : path_(std::move(path)),
      overhead_(memory.reserve(kOverheadBytes)),
      file_(size_bytes == 0 ? nullptr : files.open(path_, FileSystem::Mode::kRead)),
      size_bytes_(size_bytes),
      range_(file_, 0, size_bytes),
      frames_(memory) {
  frames_.start(range_, size_bytes);
}

template <class Read>
auto FrameFileReader::naming_file(Read read) {
  try {
    return read();
  } catch (const CorruptData& error) {
    throw CorruptData(fmt::format("{} is damaged: {}", path_, error.what()));
  }
}

RecordBatch FrameFileReader::next() {
  return naming_file([this] { return frames_.next(); });
}

const FrameHeader* FrameFileReader::peek() {
  return naming_file([this] { return frames_.peek(); });
}

std::string_view FrameFileReader::read_stored() {
  return naming_file([this] { return frames_.read_stored(); });
}

std::optional<KeyInFile> FrameFileReader::peek_large_key() {
  const FrameHeader* const header = frames_.undecoded_records_ == 0 ? peek() : nullptr;
  if (header == nullptr || header->raw_bytes <= kFrameBytes) return std::nullopt;
  const std::uint64_t offset = size_bytes_ - frames_.unread_bytes_;
  std::array<char, kMaxRecordHeaderBytes> sizes{};
  // A file that is cut short is left for next() to report.
  if (file_->read_at(offset, sizes) != sizes.size()) return std::nullopt;
  const RecordView record = load_record(sizes.data());
  return KeyInFile{file_.get(), offset + static_cast<std::uint64_t>(record.data - sizes.data()), record.key_size,
                   header->partition};
}

}  // namespace faro::detail
