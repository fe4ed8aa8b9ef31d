#include "shuffle/band.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/sizes.hpp"
#include "shuffle/fetch_failed.hpp"
#include "storage/frame_reader.hpp"

namespace faro::detail {

class Band::Stream final : public RecordStream {
 public:
  Stream(const TaskResources& task, const BlockClient& client, ShuffleId shuffle, const Link* first)
      : task_(task), client_(client), shuffle_(shuffle), next_(first), frames_(task.memory) {}

  RecordBatch next() override {
    task_.throw_if_cancelled();
    RecordBatch batch = frames_.next();
    if (batch.empty() && next_ != nullptr) {
      start_frame(*std::exchange(next_, next_->next));
      batch = frames_.next();
    }
    task_.metrics.shuffle_records_read += batch.size();
    return batch;
  }

 private:
  static constexpr std::size_t kPrefetchedBytes = 2 * kKiB;

  void start_frame(const Link& link) {
    count_fetch(task_, client_, shuffle_, link.rank, link.frame.size());
    frames_.start_verified(link.frame);
    if (next_ == nullptr) return;
    // The frames are too short for the processor to notice a stream.
    __builtin_prefetch(next_->next);
    const std::string_view ahead = next_->frame.substr(0, kPrefetchedBytes);
    for (std::size_t at = 0; at < ahead.size(); at += kCacheLineBytes) __builtin_prefetch(&ahead[at]);
  }

  const TaskResources& task_;
  const BlockClient& client_;
  const ShuffleId shuffle_;
  const Link* next_;
  FrameReader frames_;
};

bool Band::load(const TaskResources& task, const BlockStore& store, const BlockRange& range, int task_partitions) {
  used_bytes_ = 0;
  range_ = range;
  task_partitions_ = task_partitions;
  chains_.assign(task_of(range.partitions.end), {});
  try {
    ShuffleBlockFetcher fetcher(task, store, range);
    while (const ShuffleBlockFetcher::Block* const block = fetcher.next_block()) {
      task.throw_if_cancelled();
      if (!add_block(fetcher, *block)) return false;
    }
    return true;
  } catch (const FetchFailed&) {
    return false;
  }
}

bool Band::add_block(ShuffleBlockFetcher& fetcher, const ShuffleBlockFetcher::Block& block) {
  const std::size_t size = block.extent.size_bytes;
  char* const bytes = take(size);
  if (bytes == nullptr || fetcher.read({bytes, size}) != size) return false;
  for (std::string_view rest(bytes, size); !rest.empty();) {
    // Verified now, since a damaged header could hand a frame to another task and leave its own none the wiser.
    const std::optional<FrameHeader> header = verify_first_frame(rest);
    char* const room = take(sizeof(Link));
    if (!header || room == nullptr || !range_.partitions.contains(static_cast<int>(header->partition))) return false;

    Link* const link = new (room) Link{nullptr, rest.substr(0, sizeof *header + header->stored_bytes), block.rank};
    Chain& chain = chains_[task_of(static_cast<int>(header->partition))];
    (chain.last != nullptr ? chain.last->next : chain.first) = link;
    chain.last = link;
    rest.remove_prefix(link->frame.size());
  }
  return true;
}

char* Band::take(std::size_t bytes) {
  if (bytes > capacity_ - used_bytes_) return nullptr;
  const std::size_t end = std::min(round_up(used_bytes_ + bytes, alignof(Link)), capacity_);
  return memory_.data() + std::exchange(used_bytes_, end);
}

std::size_t Band::task_of(int partition) const {
  return static_cast<std::size_t>((partition - range_.partitions.first) / task_partitions_);
}

std::unique_ptr<RecordStream> Band::open(const TaskResources& task, const BlockStore& store, int partition) const {
  return std::make_unique<Stream>(task, store.client, range_.shuffle, chains_.at(task_of(partition)).first);
}

}  // namespace faro::detail
