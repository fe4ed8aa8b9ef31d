#include "io/byte_spool.hpp"

#include <algorithm>

#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

/// One record fills a frame, and is just small enough to be compressed.
constexpr std::size_t kRecordBytes = kFrameBytes - kMaxRecordHeaderBytes;

}  // namespace

void ByteSpoolWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = static_cast<std::uint32_t>(
        std::min({bytes.size(), kRecordBytes, kPartitionBytes - size_bytes_ % kPartitionBytes}));
    RecordView record{bytes.data(), size, 0, 0, 0};
    records_.write({&record, 1});
    bytes.remove_prefix(size);
    size_bytes_ += size;
    if (size_bytes_ % kPartitionBytes == 0) records_.next_partition();
  }
}

TaskOutput ByteSpoolWriter::commit() {
  StringWriter size;
  size.append_bits(size_bytes_);
  return {spool_.runtime().shuffles().commit(task_, records_), std::string(size.view())};
}

std::uint64_t ByteSpoolWriter::size_in(const TaskOutput& output) { return load<std::uint64_t>(output.result.data()); }

std::string_view ByteSpoolReader::bytes_at(std::uint64_t offset) {
  if (offset < batch_offset_ || offset >= stream_end_) open_at(offset);
  while (true) {
    if (batch_.empty()) batch_ = stream_->next();
    if (batch_.empty()) throw CorruptData("bytes that were kept in scratch end early");
    const std::string_view bytes = batch_.front().bytes();
    if (offset < batch_offset_ + bytes.size()) return bytes.substr(offset - batch_offset_);
    batch_offset_ += bytes.size();
    batch_ = batch_.subspan(1);
  }
}

void ByteSpoolReader::open_at(std::uint64_t offset) {
  constexpr std::uint64_t kUnit = ByteSpoolWriter::kPartitionBytes;
  const std::uint64_t first = offset / kUnit;
  const std::uint64_t end = std::max(first + 1, divide_up(likely_end_, kUnit));
  batch_ = {};
  stream_.reset();
  stream_ = spool_.runtime().shuffles().read_blocks(
      task_, {spool_.id(), IdRange::only(map_), {static_cast<int>(first), static_cast<int>(end)}});
  batch_offset_ = first * kUnit;
  stream_end_ = end * kUnit;
}

void read_byte_spool(const TaskResources& task, const ShuffleFiles& spool, int map, std::uint64_t size_bytes,
                     const std::function<void(std::string_view)>& take) {
  ByteSpoolReader reader(task, spool, map, size_bytes);
  for (std::uint64_t offset = 0; offset < size_bytes;) {
    const std::string_view bytes = reader.bytes_at(offset);
    take(bytes);
    offset += bytes.size();
  }
}

}  // namespace faro::detail
