#include "store/chunk_writer.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

class ChunkWriter {
 public:
  ChunkWriter(std::vector<SegmentPtr> segments, const ChunkRequest& request, std::span<char> into)
      : segments_(std::move(segments)), request_(request), into_(into) {}

  std::size_t write() {
    while (!try_to_fill()) {
    }
    const std::string_view fault = fault_;
    header_.block_bytes = static_cast<std::uint32_t>(room_.data() - into_.data()) - std::uint32_t{sizeof header_};
    header_.fault_bytes = static_cast<std::uint32_t>(fault.copy(room_.data(), fault.size()));
    header_.checksum = header_.compute_checksum(fault);
    store(into_.data(), header_);
    return sizeof header_ + header_.block_bytes + header_.fault_bytes;
  }

 private:
  struct SegmentBlock : Segment::Block {
    std::size_t segment;
  };

  /// False if a segment has failed, and been dropped.
  bool try_to_fill() {
    room_ = into_.first(into_.size() - fault_.size()).subspan(sizeof header_);
    header_ = {};
    blocks_.clear();
    try {
      if (!take_whole_partitions()) take_part_of_partition();
      write_blocks();
      return true;
    } catch (const Error& error) {
      fault_ = std::string_view(error.what()).substr(0, into_.size() - kLeastChunkRoomBytes);
      segments_.erase(segments_.begin() + static_cast<std::ptrdiff_t>(in_use_));
      return false;
    }
  }

  const Segment& use(std::size_t segment) { return *segments_[in_use_ = segment]; }
  std::span<char> take_room(std::size_t size) { return std::exchange(room_, room_.subspan(size)).first(size); }

  /// How many partitions may be sent whole, going by the number of blocks.
  [[nodiscard]] std::size_t most_whole_partitions() const {
    if (request_.verifies || request_.from.id.map > request_.maps.first || request_.from.offset != 0) return 0;
    std::size_t maps = 0;
    for (const SegmentPtr& segment : segments_) {
      if (!request_.maps.contains(segment->maps().front()) || !request_.maps.contains(segment->maps().back())) return 0;
      maps += segment->maps().size();
    }
    const auto wanted = static_cast<std::size_t>(request_.end_partition - request_.from.id.partition);
    return maps == 0 ? wanted : std::min(wanted, request_.most_blocks / maps);
  }

  /// A file's partitions go as they are stored, with their directories, so nothing need be read to find the blocks.
  bool take_whole_partitions() {
    const int first = request_.from.id.partition;
    const std::size_t most = most_whole_partitions();
    std::size_t count = most;
    std::vector<std::uint64_t> offsets((most + 1) * segments_.size());
    const auto offsets_of = [&](std::size_t segment) {
      return std::span(offsets).subspan(segment * (most + 1), count + 1);
    };
    // For each number of partitions.
    std::vector<std::uint64_t> needed(segments_.empty() ? 0 : most + 1, directory_bytes(0));
    for (std::size_t segment = 0; segment < segments_.size() && count != 0; ++segment) {
      const std::span<std::uint64_t> own = offsets_of(segment);
      use(segment).offsets(first, own);
      const std::size_t entry_bytes = use(segment).has_directories() ? 0 : sizeof(DirectoryEntry);
      for (std::size_t some = 1; some <= count; ++some) needed[some] += own[some] - own.front() + some * entry_bytes;
      while (count != 0 && needed[count] > room_.size()) --count;
    }
    if (count == 0) return false;

    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
      const std::span<const std::uint64_t> own = offsets_of(segment);
      if (use(segment).has_directories()) {
        use(segment).read(own.front(), take_room(own.back() - own.front()));
        continue;
      }
      for (std::size_t index = 0; index < count; ++index) {
        const BlockId id{first + static_cast<int>(index), use(segment).maps().front()};
        if (own[index + 1] != own[index]) blocks_.push_back({{id, {own[index], own[index + 1] - own[index]}}, segment});
      }
    }
    header_.next = {{first + static_cast<int>(count), 0}};
    return true;
  }

  void take_part_of_partition() {
    list_blocks_ahead();
    header_.next = {{request_.from.id.partition + 1, 0}};
    std::size_t room = room_.size() - directory_bytes(0);
    for (std::size_t count = 0; count < blocks_.size(); ++count) {
      const Segment::Block& block = blocks_[count];
      const std::uint64_t skipped = block.id == request_.from.id ? request_.from.offset : 0;
      if (room <= sizeof(DirectoryEntry) || count == request_.most_blocks) {
        header_.next = {block.id};
        return blocks_.resize(count);
      }
      room -= sizeof(DirectoryEntry);
      if (block.extent.size_bytes > room) {
        header_ = {{block.id, skipped + room}, block.extent.size_bytes - room};
        return blocks_.resize(count + 1);
      }
      room -= block.extent.size_bytes;
    }
  }

  /// Lists the partition's blocks from the position on, in order, until they are more than fit.
  void list_blocks_ahead() {
    const BlockPosition& from = request_.from;
    std::vector<Segment::Block> listed;
    std::uint64_t listed_bytes = 0;
    int last_map = -1;
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
      const std::vector<int>& maps = use(segment).maps();
      if (maps.back() < from.id.map) continue;
      // Neither this segment nor a later one has a block that comes before those.
      if (listed_bytes > room_.size() && *std::ranges::lower_bound(maps, request_.maps.first) > last_map) break;
      listed.clear();
      use(segment).list_blocks(from.id.partition, listed);
      for (Segment::Block block : listed) {
        if (block.id < from.id || !request_.maps.contains(block.id.map)) continue;
        const std::uint64_t skipped = block.id == from.id ? from.offset : 0;
        if (skipped >= block.extent.size_bytes) throw CorruptData("its index has changed");
        blocks_.push_back({{block.id, {block.extent.offset + skipped, block.extent.size_bytes - skipped}}, segment});
        listed_bytes += blocks_.back().extent.size_bytes;
        last_map = std::max(last_map, block.id.map);
      }
    }
    std::ranges::sort(blocks_, {}, &SegmentBlock::id);
  }

  /// Blocks that lie together in a segment take one read.
  void write_blocks() {
    if (blocks_.empty()) return;
    std::ranges::sort(blocks_, {},
                      [](const SegmentBlock& block) { return std::tuple(block.segment, block.extent.offset); });
    std::vector<DirectoryEntry> entries;
    for (SegmentBlock& block : blocks_) {
      entries.push_back({block.id, block.extent.size_bytes});
      if (block.id == header_.next.id) block.extent.size_bytes -= header_.left_bytes;
    }
    write_directory(entries, take_room(directory_bytes(entries.size())).data());
    for (auto next = blocks_.begin(); next != blocks_.end();) {
      const std::size_t segment = next->segment;
      Extent run{next->extent.offset, 0};
      for (; next != blocks_.end() && next->segment == segment && next->extent.offset == run.offset + run.size_bytes;
           ++next) {
        run.size_bytes += next->extent.size_bytes;
      }
      use(segment).read(run.offset, take_room(run.size_bytes));
    }
  }

  std::vector<SegmentPtr> segments_;
  const ChunkRequest& request_;
  const std::span<char> into_;
  std::span<char> room_;
  ChunkHeader header_;
  /// Those that need a directory written for them.
  std::vector<SegmentBlock> blocks_;
  std::size_t in_use_ = 0;
  std::string fault_;
};

}  // namespace

std::size_t write_chunk(const MapOutputStore& store, const ChunkRequest& request, std::span<char> into) {
  ensure(into.size() >= kLeastChunkRoomBytes, "a chunk has room for a block");
  return ChunkWriter(store.segments(request.shuffle, request.maps), request, into).write();
}

}  // namespace faro::detail
