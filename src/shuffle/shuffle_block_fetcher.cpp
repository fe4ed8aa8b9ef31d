#include "shuffle/shuffle_block_fetcher.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/metrics.hpp"
#include "base/sizes.hpp"
#include "shuffle/block_server.hpp"
#include "shuffle/fetch_failed.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kWaves = 5;

/// Groups by peer, and keeps the order within each. Every rank starts with the one after it, so that they do not all
/// ask the same peer first.
template <class Items>
auto by_peer(Items& items, const BlockClient& client) {
  std::vector<typename Items::pointer> grouped;
  grouped.reserve(items.size());
  for (auto& item : items) grouped.push_back(&item);
  const auto turn = [&](const auto* item) {
    return (item->rank + client.ranks() - client.rank() - 1) % client.ranks();
  };
  std::stable_sort(grouped.begin(), grouped.end(), [&](auto* left, auto* right) { return turn(left) < turn(right); });
  return grouped;
}

template <class Future>
auto wait_for(Future& future, Metrics& metrics) {
  const Clock::time_point start = Clock::now();
  auto result = future.get();
  metrics.fetch_wait_ns += nanoseconds_since(start);
  return result;
}

}  // namespace

void count_fetch(const TaskResources& task, const BlockClient& client, ShuffleId shuffle, int rank,
                 std::uint64_t bytes) {
  (rank == client.rank() ? task.metrics.local_bytes_read : task.metrics.remote_bytes_read) += bytes;
  if (task.fetches != nullptr) task.fetches->add(shuffle, rank, client.ranks(), bytes);
}

ShuffleBlockFetcher::Wave::~Wave() {
  for (const Request& request : requests) request.received.wait();
}

ShuffleBlockFetcher::ShuffleBlockFetcher(const TaskResources& task, const BlockStore& store, const BlockRange& range,
                                         std::uint64_t skipped_bytes)
    : task_(task), store_(store), range_(range) {
  locate_blocks(store.tracker.locate(range.shuffle, range.maps, range.partitions));
  if (skipped_bytes != 0) {
    Extent& first = blocks_.front().extent;
    if (skipped_bytes >= first.size_bytes) throw FetchFailed(range.shuffle, range.maps.first, "its index has changed");
    first = {first.offset + skipped_bytes, first.size_bytes - skipped_bytes};
  }
  std::uint64_t remote_bytes = 0;
  for (const Block& block : blocks_) remote_bytes += block.rank == store.client.rank() ? 0 : block.extent.size_bytes;

  const std::size_t most_wave_bytes = std::bit_floor(std::max<std::size_t>(store.limits.window_bytes / kWaves, 1));
  const std::size_t wave_bytes = std::min(most_wave_bytes, std::bit_ceil(remote_bytes));
  const std::size_t waves = std::min(kWaves, divide_up(remote_bytes, wave_bytes));
  while (waves_.size() < waves) start_wave(task.memory.allocate(wave_bytes));
}

void ShuffleBlockFetcher::locate_blocks(const std::vector<MapLocation>& locations) {
  for (const MapLocation& location : locations) blocks_.push_back({location.map, location.rank, {}});
  const std::vector<Block*> grouped = by_peer(blocks_, store_.client);

  std::deque<std::pair<std::span<Block* const>, std::future<LocatedBlocks>>> in_flight;
  const auto take = [this](std::span<Block* const> blocks, const LocatedBlocks& located) {
    if (!located.error.empty()) throw FetchFailed(range_.shuffle, blocks[located.extents.size()]->map, located.error);
    for (std::size_t index = 0; index < blocks.size(); ++index) blocks[index]->extent = located.extents[index];
  };
  const auto take_oldest = [&] {
    take(in_flight.front().first, wait_for(in_flight.front().second, task_.metrics));
    in_flight.pop_front();
  };

  for (std::span<Block* const> rest = grouped; !rest.empty();) {
    const int peer = rest.front()->rank;
    LocateBlocks request{range_.shuffle, range_.partitions, {}};
    for (const Block* block : rest.first(std::min(rest.size(), store_.limits.blocks_in_request))) {
      if (block->rank != peer) break;
      request.maps.push_back(block->map);
    }
    const std::span<Block* const> asked = rest.first(request.maps.size());
    rest = rest.subspan(asked.size());
    if (peer == store_.client.rank()) {
      take(asked, detail::locate_blocks(store_.resolver, request));
      continue;
    }
    if (in_flight.size() == store_.limits.requests) take_oldest();
    in_flight.emplace_back(asked, store_.client.locate(peer, request));
  }
  while (!in_flight.empty()) take_oldest();
}

void ShuffleBlockFetcher::start_wave(Buffer buffer) {
  Wave& wave = waves_.emplace_back(std::move(buffer));
  cut_slices(wave);
  request_slices(wave);
  if (wave.slices.empty()) waves_.pop_back();
}

void ShuffleBlockFetcher::cut_slices(Wave& wave) {
  for (std::size_t room = wave.buffer.size(); room != 0 && unrequested_block_ < blocks_.size();) {
    const Block& block = blocks_[unrequested_block_];
    if (block.rank == store_.client.rank() || unrequested_offset_ == block.extent.size_bytes) {
      ++unrequested_block_;
      unrequested_offset_ = 0;
      continue;
    }
    const std::size_t size = std::min({block.extent.size_bytes - unrequested_offset_, room, store_.limits.chunk_bytes});
    wave.slices.push_back({block.rank, {block.map, {block.extent.offset + unrequested_offset_, size}}});
    unrequested_offset_ += size;
    room -= size;
  }
}

void ShuffleBlockFetcher::request_slices(Wave& wave) {
  const std::vector<Slice*> grouped = by_peer(wave.slices, store_.client);
  wave.requests.reserve(grouped.size());
  std::size_t offset = 0;
  for (auto next = grouped.begin(); next != grouped.end();) {
    const int peer = (*next)->rank;
    const std::size_t start = offset;
    FetchChunk request{0, range_.shuffle, {}};
    for (; next != grouped.end() && (*next)->rank == peer && request.pieces.size() < store_.limits.blocks_in_request &&
           offset - start + (*next)->piece.extent.size_bytes <= store_.limits.chunk_bytes;
         ++next) {
      Slice& slice = **next;
      slice.request = wave.requests.size();
      slice.offset = std::exchange(offset, offset + slice.piece.extent.size_bytes);
      request.pieces.push_back(slice.piece);
    }
    wave.requests.push_back(
        {start, store_.client.fetch(peer, std::move(request), {wave.buffer.data() + start, offset - start})});
    ++task_.metrics.fetch_requests;
  }
}

const ShuffleBlockFetcher::Block* ShuffleBlockFetcher::next_block() {
  local_.reset();
  if (next_block_ == blocks_.size()) return nullptr;
  const Block& block = blocks_[next_block_++];
  if (block.rank != store_.client.rank()) return &block;
  try {
    local_.emplace(store_.resolver.open_data(range_.shuffle, block.map), block.extent.offset, block.extent.size_bytes);
  } catch (const Error& error) {
    throw FetchFailed(range_.shuffle, block.map, error.what());
  }
  return &block;
}

std::size_t ShuffleBlockFetcher::read(std::span<char> into) {
  if (!local_) return read_remote(into);
  try {
    return local_->read(into);
  } catch (const IoError& error) {
    throw FetchFailed(range_.shuffle, blocks_[next_block_ - 1].map, error.what());
  }
}

std::size_t ShuffleBlockFetcher::read_remote(std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size()) {
    Wave& wave = waves_.front();
    Slice& slice = wave.slices.front();
    std::uint64_t& unread = slice.piece.extent.size_bytes;
    const Request& request = wave.requests[slice.request];
    if (request.offset + wait_for(request.received, task_.metrics) < slice.offset + unread) break;

    const std::size_t size = std::min(into.size() - done, unread);
    std::memcpy(into.data() + done, wave.buffer.data() + slice.offset, size);
    done += size;
    slice.offset += size;
    unread -= size;
    if (unread == 0) wave.slices.pop_front();
    if (wave.slices.empty()) {
      Buffer buffer = std::move(wave.buffer);
      waves_.pop_front();
      start_wave(std::move(buffer));
    }
  }
  return done;
}

}  // namespace faro::detail
