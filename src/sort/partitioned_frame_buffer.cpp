#include "sort/partitioned_frame_buffer.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kSmallestLinkBytes = 256;
constexpr std::size_t kUsefulLinkBytes = 8 * kKiB;
/// Chains fill at one pace, so the ends of links a power of two apart would compete for a few sets of the cache.
constexpr std::size_t kStaggerBytes = kCacheLineBytes;
/// The processor follows too few streams to prefetch the chains by itself.
constexpr std::size_t kPrefetchAheadBytes = 128;

/// Every chain ends in a link that is part empty. Those take a sixteenth of the share, or a quarter to stay useful.
std::size_t link_bytes_for(int partitions, std::size_t share_bytes) {
  const std::size_t each = std::bit_floor(share_bytes / static_cast<std::size_t>(partitions));
  return std::clamp(std::max(each / 16, std::min(each / 4, kUsefulLinkBytes)), kSmallestLinkBytes, kFrameBytes);
}

}  // namespace

PartitionedFrameBuffer::PartitionedFrameBuffer(const TaskResources& task, int partitions)
    : link_bytes_(link_bytes_for(partitions, task.memory.fair_share_bytes()) - kStaggerBytes),
      most_frame_records_(static_cast<std::size_t>(task.limits.frame_records)),
      chains_(task.memory.allocate(static_cast<std::size_t>(partitions) * sizeof(Chain))) {
  std::ranges::fill(chains_.as<Chain>(), Chain{});
}

bool PartitionedFrameBuffer::suits(int partitions, std::size_t share_bytes) {
  return link_bytes_for(partitions, share_bytes) >= kUsefulLinkBytes;
}

std::size_t PartitionedFrameBuffer::insert(RecordBatch batch, const Growth& growth) {
  Chain* const chains = chains_.as<Chain>().data();
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const RecordView record = batch[index];
    Chain& chain = chains[record.route];
    const std::size_t size = stored_size(record);
    if ((size > chain.room || chain.records == most_frame_records_) && !add_link(chain, size, growth)) return index;
    chain.room -= static_cast<std::uint32_t>(size);
    ++chain.records;
    char* const end = store_record(chain.cursor, record);
    chain.cursor = end;
    __builtin_prefetch(end + kPrefetchAheadBytes / 2, 1);
    __builtin_prefetch(end + kPrefetchAheadBytes, 1);
  }
  return batch.size();
}

void PartitionedFrameBuffer::drain(FrameWriter& out, Order order) {
  ensure(order == Order::kArrival, "the bypass writer never orders by key");
  std::uint32_t partition = 0;
  for (Chain& chain : chains_.as<Chain>()) {
    chain.close_link();
    for (Link* link = chain.first; link != nullptr; link = link->next) {
      out.write_frame(partition, link->records, {link->data(), link->size_bytes});
    }
    chain = {};
    ++partition;
  }
  out.flush();
  pages_ = {};
}

void PartitionedFrameBuffer::Chain::close_link() const {
  if (last != nullptr) *last = {nullptr, static_cast<std::uint32_t>(cursor - last->data()), records};
}

bool PartitionedFrameBuffer::add_link(Chain& chain, std::size_t record_bytes, const Growth& growth) {
  constexpr std::size_t kOverheadBytes = sizeof(Link) + kRecordPadding;
  const std::size_t room = std::max(link_bytes_ - kOverheadBytes, record_bytes);
  char* const memory = pages_.take(round_up(room + kOverheadBytes, alignof(Link)), growth);
  if (memory == nullptr) return false;

  Link* const link = new (memory) Link{};
  chain.close_link();
  (chain.last != nullptr ? chain.last->next : chain.first) = link;
  chain = {link->data(), static_cast<std::uint32_t>(room), 0, chain.first, link};
  return true;
}

}  // namespace faro::detail
