#include "store/segment_merger.hpp"

#include <algorithm>
#include <string>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// It is on the heap, since the pool has no room when segments are evicted.
constexpr std::size_t kMergedWriteBytes = 128 * kKiB;

/// Reads a segment from its start to its end, in large pieces.
class SequentialReader {
 public:
  SequentialReader(const Segment& segment, std::span<char> buffer) : segment_(segment), buffer_(buffer) {}

  void read(std::uint64_t offset, std::span<char> into) {
    while (!into.empty()) {
      if (offset - held_offset_ >= held_.size()) {
        if (into.size() >= buffer_.size() || offset >= segment_.size_bytes()) return segment_.read(offset, into);
        const std::span<char> ahead =
            buffer_.first(std::min<std::uint64_t>(buffer_.size(), segment_.size_bytes() - offset));
        segment_.read(held_offset_ = offset, ahead);
        held_ = {ahead.data(), ahead.size()};
      }
      const std::size_t size = held_.copy(into.data(), into.size(), offset - held_offset_);
      offset += size;
      into = into.subspan(size);
    }
  }

 private:
  const Segment& segment_;
  std::span<char> buffer_;
  std::string_view held_;
  std::uint64_t held_offset_ = 0;
};

class SegmentMerger {
 public:
  SegmentMerger(std::span<const SegmentPtr> segments, SegmentWriter writer, std::span<char> read_ahead,
                const std::function<void()>& check)
      : segments_(segments), writer_(std::move(writer)), check_(check) {
    const std::size_t each = read_ahead.size() / segments.size();
    for (const SegmentPtr& segment : segments)
      readers_.emplace_back(*segment, read_ahead.subspan(readers_.size() * each, each));
  }

  void add_partition(int partition) {
    list_blocks(partition);
    std::uint64_t& size_bytes = partition_bytes_.emplace_back();
    if (blocks_.empty()) return;
    entries_.clear();
    for (const SourceBlock& block : blocks_) {
      entries_.push_back({block.id, block.extent.size_bytes});
      size_bytes += block.extent.size_bytes;
    }
    directory_.resize(directory_bytes(entries_.size()));
    size_bytes += directory_.size();
    write_directory(entries_, directory_.data());
    append({0, directory_.size()},
           [this](std::uint64_t offset, std::span<char> into) { directory_.copy(into.data(), into.size(), offset); });
    for (const SourceBlock& block : blocks_) {
      append(block.extent, [&](std::uint64_t offset, std::span<char> into) { block.reader->read(offset, into); });
    }
  }

  std::vector<StagedFile> finish() {
    flush();
    return writer_.finish(partition_bytes_);
  }

 private:
  struct SourceBlock : Segment::Block {
    SequentialReader* reader;
  };

  void list_blocks(int partition) {
    blocks_.clear();
    for (std::size_t index = 0; index < segments_.size(); ++index) {
      SequentialReader* const reader = &readers_[index];
      listed_.clear();
      segments_[index]->list_blocks(
          partition, listed_, [reader](std::uint64_t offset, std::span<char> into) { reader->read(offset, into); });
      for (const Segment::Block& block : listed_) blocks_.push_back({block, reader});
    }
    std::ranges::sort(blocks_, {}, &SourceBlock::id);
  }

  template <class Read>
  void append(Extent extent, const Read& read) {
    while (extent.size_bytes != 0) {
      if (filled_ == buffer_.size()) flush();
      const std::size_t size = std::min<std::uint64_t>(extent.size_bytes, buffer_.size() - filled_);
      read(extent.offset, {buffer_.data() + filled_, size});
      filled_ += size;
      extent = {extent.offset + size, extent.size_bytes - size};
    }
  }

  void flush() {
    check_();
    const std::string_view bytes(buffer_.data(), std::exchange(filled_, 0));
    writer_.write({&bytes, 1}, partition_bytes_);
  }

  std::span<const SegmentPtr> segments_;
  SegmentWriter writer_;
  const std::function<void()>& check_;
  std::vector<SequentialReader> readers_;
  std::vector<std::uint64_t> partition_bytes_;
  std::string buffer_ = std::string(kMergedWriteBytes, '\0');
  std::size_t filled_ = 0;

  // Of one partition.
  std::vector<Segment::Block> listed_;
  std::vector<SourceBlock> blocks_;
  std::vector<DirectoryEntry> entries_;
  std::string directory_;
};

}  // namespace

std::vector<StagedFile> merge_segments(std::span<const SegmentPtr> segments, int partitions, SegmentWriter writer,
                                       std::span<char> read_ahead, const std::function<void()>& check) {
  SegmentMerger merger(segments, std::move(writer), read_ahead, check);
  for (int partition = 0; partition < partitions; ++partition) merger.add_partition(partition);
  return merger.finish();
}

}  // namespace faro::detail
