#include "storage/frame_writer.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "storage/frame_codec.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kWholeFrameBytes = sizeof(FrameHeader) + kFrameBytes;
/// Below this, copying a frame costs less than one more piece in a gathered write.
constexpr std::size_t kCopyBelowBytes = 2 * kKiB;
constexpr std::size_t kMostQueuedPieces = 64;

FrameHeader raw_header(std::uint32_t partition, std::size_t records, std::size_t raw_bytes) {
  const auto size = static_cast<std::uint32_t>(raw_bytes);
  return {
      .records = static_cast<std::uint16_t>(records), .partition = partition, .stored_bytes = size, .raw_bytes = size};
}

/// Completes `header`, and returns the bytes to store: `raw`, or its compressed form in the thread's buffer.
std::string_view encode(FrameHeader& header, std::string_view raw, Codec codec) {
  std::string_view stored = codec == Codec::kZstd && raw.size() <= kFrameBytes ? compress_frame(raw) : "";
  header.codec = stored.empty() ? Codec::kNone : Codec::kZstd;
  if (stored.empty()) stored = raw;
  header.stored_bytes = static_cast<std::uint32_t>(stored.size());
  header.checksum = header.compute_checksum(stored);
  return stored;
}

}  // namespace

FrameWriter::FrameWriter(TaskMemory& memory, Scratch& scratch, int most_frame_records)
    : scratch_(scratch),
      most_frame_records_(static_cast<std::size_t>(most_frame_records)),
      buffer_(memory.allocate(std::clamp(std::bit_floor(memory.fair_share_bytes() / 128), 128 * kKiB, 512 * kKiB))) {}

void FrameWriter::begin(Codec codec, PartitionedSink* sink) {
  codec_ = codec;
  sink_ = sink;
  file_.reset();
  written_ = {};
  queued_.clear();
  unqueued_ = cursor_ = buffer_.data();
  frame_ = nullptr;
}

void FrameWriter::begin_file(Codec codec) {
  begin(codec, nullptr);
  name_.emplace(scratch_);
}

FrameFile FrameWriter::end_file() {
  flush();
  if (file_) std::exchange(file_, nullptr)->close();
  return {written_, *std::exchange(name_, std::nullopt)};
}

void FrameWriter::begin_output(Codec codec, PartitionedSink& sink) { begin(codec, &sink); }

FrameTotals FrameWriter::end_output() {
  flush();
  return written_;
}

void FrameWriter::write(RecordBatch batch) {
  for (const RecordView& record : batch) {
    const std::size_t size = stored_size(record);
    if (frame_ == nullptr || record.route != frame_partition_ || frame_records_ == most_frame_records_ ||
        static_cast<std::size_t>(cursor_ - frame_) + size > kWholeFrameBytes) {
      close_frame();
      if (size > kFrameBytes) {
        write_large_record(record);
        continue;
      }
      open_frame(record.route);
    }
    cursor_ = store_record(cursor_, record);
    ++frame_records_;
  }
}

void FrameWriter::write_frame(std::uint32_t partition, std::size_t records, std::string_view raw) {
  close_frame();
  FrameHeader header = raw_header(partition, records, raw.size());
  const std::string_view stored = encode(header, raw, codec_);
  put_frame(header, stored, header.codec == Codec::kNone);
}

void FrameWriter::copy_frame(const FrameHeader& header, std::string_view stored) {
  close_frame();
  if (header.codec == codec_) return put_frame(header, stored, false);
  FrameHeader recoded = header;
  if (header.codec == Codec::kNone) {
    const std::string_view compressed = encode(recoded, stored, codec_);
    return put_frame(recoded, compressed, false);
  }
  open_frame(header.partition);
  decompress_frame(stored, {cursor_, header.raw_bytes});
  cursor_ += header.raw_bytes;
  frame_records_ = header.records;
  close_frame();
}

void FrameWriter::flush() {
  close_frame();
  write_queued();
}

void FrameWriter::open_frame(std::uint32_t partition) {
  if (room() < kWholeFrameBytes) write_queued();
  frame_ = cursor_;
  cursor_ += sizeof(FrameHeader);
  frame_partition_ = partition;
  frame_records_ = 0;
}

void FrameWriter::close_frame() {
  if (frame_ == nullptr) return;
  char* const body = frame_ + sizeof(FrameHeader);
  const std::string_view raw(body, cursor_);
  FrameHeader header = raw_header(frame_partition_, frame_records_, raw.size());
  const std::string_view stored = encode(header, raw, codec_);
  if (header.codec != Codec::kNone) cursor_ = body + stored.copy(body, stored.size());
  store(std::exchange(frame_, nullptr), header);
  count(header);
}

void FrameWriter::write_large_record(const RecordView& record) {
  std::array<char, kMaxRecordHeaderBytes + 1> sizes{};
  const std::string_view head(sizes.data(), store_record_header(sizes.data(), record));
  FrameHeader header = raw_header(record.route, 1, head.size() + record.size);
  header.checksum = header.compute_checksum(head, record.bytes());
  put_frame(header, head, false);
  queue_buffered();
  queued_.push_back(record.bytes());
  write_queued();
}

void FrameWriter::put_frame(const FrameHeader& header, std::string_view stored, bool stays) {
  const bool copied = stored.size() < kCopyBelowBytes || (!stays && stored.size() <= kFrameBytes);
  if (room() < sizeof header + (copied ? stored.size() : 0)) write_queued();
  store(cursor_, header);
  cursor_ += sizeof header;
  count(header);
  if (copied) {
    cursor_ += stored.copy(cursor_, stored.size());
    return;
  }
  queue_buffered();
  queued_.push_back(stored);
  if (!stays || queued_.size() >= kMostQueuedPieces) write_queued();
}

void FrameWriter::count(const FrameHeader& header) {
  const std::size_t size = sizeof header + header.stored_bytes;
  written_.size_bytes += size;
  written_.records += header.records;
  written_.largest_frame_bytes = std::max<std::size_t>(written_.largest_frame_bytes, header.raw_bytes);
  if (sink_ == nullptr) return;
  written_.digest += mix(0, header.partition) * (std::uint64_t{header.records} << 36 | header.raw_bytes);
  if (header.partition >= sink_->partition_bytes.size()) sink_->partition_bytes.resize(header.partition + 1);
  sink_->partition_bytes[header.partition] += size;
}

void FrameWriter::queue_buffered() {
  if (cursor_ != unqueued_) queued_.emplace_back(unqueued_, cursor_);
  unqueued_ = cursor_;
}

void FrameWriter::write_queued() {
  queue_buffered();
  if (queued_.empty()) return;
  if (sink_ == nullptr && !file_) file_ = name_->open(FileSystem::Mode::kCreate);
  sink_ != nullptr ? sink_->write(queued_) : file_->write(queued_);
  queued_.clear();
  unqueued_ = cursor_ = buffer_.data();
}

}  // namespace faro::detail
