#include "shuffle/shuffle_block_fetcher.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// The tracker's sizes are estimates, and a mean may hide a large partition.
constexpr std::size_t kLeastExpectedBytes = 64 * kKiB;

}  // namespace

std::array<std::size_t, 2> FetchLimits::buffers_for(std::uint64_t bytes, std::size_t ranks) const {
  const std::size_t part = window_bytes / ranks;
  const std::size_t wanted = std::bit_ceil(std::max<std::uint64_t>(bytes + bytes / 2, kLeastExpectedBytes));
  // Sizes are rounded up, so they may well fit even if they seem a little too large.
  const std::size_t whole = std::min(part, chunk_bytes);
  if (bytes <= whole + whole / 8 && part < 2 * chunk_bytes)
    return {std::max(std::min(wanted, whole), kLeastChunkRoomBytes), 0};
  const std::size_t each = std::max(std::min({wanted, part / 2, chunk_bytes}), kLeastChunkRoomBytes);
  return {each, wanted > each ? each : 0};
}

ShuffleBlockFetcher::ShuffleBlockFetcher(const TaskResources& task, const BlockAccess& access, const BlockRange& range,
                                         std::optional<BlockPosition> again_from)
    : task_(task),
      access_(access),
      range_(range),
      first_(again_from ? again_from->id : BlockId{range.partitions.first, 0}),
      block_{{first_.partition - 1, 0}} {
  if (access.store.is_shared()) {
    for (const MapLocation& output : access.tracker.locate(range.shuffle, range.maps, range.partitions))
      access.store.add_shared(range.shuffle, output.map);
  }
  ask_peers({range.shuffle, range.maps, again_from.value_or(BlockPosition{first_}), range.partitions.end,
             access.limits.blocks_in_chunk, again_from.has_value()});
}

void ShuffleBlockFetcher::ask_peers(const ChunkRequest& request) {
  const int own = access_.client.rank();
  std::vector<RankBytes> holders =
      access_.tracker.bytes_by_rank(range_.shuffle, range_.maps, {first_.partition, range_.partitions.end});
  // Every rank starts with the one after it, so that they do not all ask the same one first.
  std::rotate(holders.begin(), std::ranges::upper_bound(holders, own, {}, &RankBytes::rank), holders.end());
  const auto sizes_for = [&](const RankBytes& holder) {
    const std::array<std::size_t, 2> sizes = access_.limits.buffers_for(holder.bytes, holders.size());
    return holder.rank != own
               ? sizes
               : std::array<std::size_t, 2>{std::min(sizes.front(), FetchLimits::kMostLocalChunkBytes), 0};
  };
  // Frames are decoded where they lie, so each buffer is padded.
  std::size_t total = 0;
  for (const RankBytes& holder : holders)
    total += sizes_for(holder).front() + sizes_for(holder).back() + 2 * kRecordPadding;
  if (total == 0) return;
  buffers_ = task_.memory.allocate(total);
  char* next = buffers_.data();
  const auto take_buffer = [&](std::size_t size) {
    return std::span(std::exchange(next, next + size + kRecordPadding), size);
  };
  for (const RankBytes& holder : holders) {
    const auto [first, second] = sizes_for(holder);
    peers_.try_emplace(holder.rank, access_.store, access_.client, task_.metrics, holder.rank, request,
                       std::array{take_buffer(first), take_buffer(second)});
  }
}

bool ShuffleBlockFetcher::next_block() {
  while (coming_.empty()) {
    const int partition = block_.id.partition + 1;
    if (partition >= range_.partitions.end || peers_.empty()) return false;
    const int first_map = std::max(range_.maps.first, partition == first_.partition ? first_.map : 0);
    coming_ = access_.tracker.locate(range_.shuffle, {first_map, range_.maps.end}, IdRange::only(partition));
    std::ranges::reverse(coming_);
    block_.id.partition = partition;
  }
  block_ = {{block_.id.partition, coming_.back().map}, coming_.back().rank};
  coming_.pop_back();
  peer_ = &peers_.at(block_.rank);
  block_.size_bytes = unread_bytes_ = peer_->piece_of(block_.id).remaining_bytes;
  return true;
}

Chunk::Piece& ShuffleBlockFetcher::current_piece() {
  Chunk::Piece& piece = peer_->piece_of(block_.id);
  if (piece.remaining_bytes != unread_bytes_) throw CorruptData("its size has changed");
  return piece;
}

std::string_view ShuffleBlockFetcher::take(Chunk::Piece& piece, std::size_t size) {
  const std::string_view taken = piece.bytes.substr(0, size);
  piece.bytes.remove_prefix(taken.size());
  unread_bytes_ = piece.remaining_bytes -= taken.size();
  return taken;
}

std::size_t ShuffleBlockFetcher::read(std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size() && unread_bytes_ != 0)
    done += take(current_piece(), into.size() - done).copy(into.data() + done, into.size() - done);
  return done;
}

std::string_view ShuffleBlockFetcher::borrow(std::size_t size) {
  Chunk::Piece& piece = current_piece();
  return piece.bytes.size() >= size ? take(piece, size) : std::string_view();
}

}  // namespace faro::detail
