#include "shuffle/band_cache.hpp"

#include <algorithm>
#include <chrono>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostBandBytes = 32 * kMiB;
/// The task that loads may be waiting for memory that a task which waits for it holds.
constexpr std::chrono::seconds kLongestWaitForBand{1};
/// Another shuffle's band stays until it has been passed over this often. Else a task that reads more shuffles than
/// there are slots would load a band for each, every time.
constexpr std::uint64_t kOpensUntilStale = 8;

std::size_t bytes_in_slot(std::size_t cache_bytes, std::size_t slots) {
  return std::min(cache_bytes / slots, kMostBandBytes);
}

}  // namespace

/// Keeps a slot's band in place. Whoever makes it has counted it among the slot's users.
class BandCache::Use final : public RecordStream {
 public:
  Use(BandCache& cache, Slot& slot) : cache_(cache), slot_(slot) {}
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;

  ~Use() override {
    const std::lock_guard lock(cache_.mutex_);
    --slot_.users;
  }

  void load(const TaskResources& task, const BlockStore& store, int task_partitions) {
    try {
      if (!slot_.band) slot_.band.emplace(cache_.band_bytes_);
      end_loading(slot_.band->load(task, store, slot_.range, task_partitions));
    } catch (...) {
      end_loading(false);
      throw;
    }
  }

  [[nodiscard]] bool start(const TaskResources& task, const BlockStore& store, int partition) {
    std::unique_lock lock(cache_.mutex_);
    cache_.loaded_.wait_for(lock, kLongestWaitForBand, [this] { return slot_.state != Slot::State::kLoading; });
    if (slot_.state != Slot::State::kLoaded) return false;
    lock.unlock();
    records_ = slot_.band->open(task, store, partition);
    return true;
  }

  RecordBatch next() override { return records_->next(); }

 private:
  void end_loading(bool is_whole) {
    const std::lock_guard lock(cache_.mutex_);
    slot_.state = is_whole ? Slot::State::kLoaded : Slot::State::kFailed;
    cache_.loaded_.notify_all();
  }

  BandCache& cache_;
  Slot& slot_;
  std::unique_ptr<RecordStream> records_;
};

BandCache::BandCache(MemoryPool& pool) : pool_(pool), memory_(pool, "bands of tiny blocks") {}

std::size_t BandCache::least_band_bytes(std::size_t cache_bytes) { return bytes_in_slot(cache_bytes, kMostSlots); }

bool BandCache::add_shuffle(ShuffleId shuffle) {
  const std::lock_guard lock(mutex_);
  const std::size_t slots = pool_.threads() == 1 && shuffles_.empty() ? 1 : kMostSlots;
  const std::size_t bytes = bytes_in_slot(pool_.cache_bytes(), slots);
  if (!memory_.try_resize(slots * Mapping::size_for(bytes))) return false;
  slots_ = std::vector<Slot>(slots);
  band_bytes_ = bytes;
  shuffles_.insert(shuffle);
  return true;
}

void BandCache::remove_shuffle(ShuffleId shuffle) {
  const std::lock_guard lock(mutex_);
  if (shuffles_.erase(shuffle) == 0 || !shuffles_.empty()) return;
  slots_.clear();
  memory_.resize(0);
}

std::unique_ptr<RecordStream> BandCache::open(const TaskResources& task, const BlockStore& store,
                                              const BlockRange& range, IdRange wanted) {
  std::unique_lock lock(mutex_);
  ensure(shuffles_.contains(range.shuffle), "a shuffle is added before its bands are read");
  ++opens_;
  const auto holder = std::ranges::find_if(slots_, [&](const Slot& slot) {
    return slot.range.shuffle == range.shuffle && slot.range.partitions.contains(range.partitions.first);
  });
  const bool is_new = holder == slots_.end();
  Slot* const slot = is_new ? claim_slot(range, wanted) : &*holder;
  if (slot == nullptr) return nullptr;
  auto use = std::make_unique<Use>(*this, *slot);
  ++slot->users;
  slot->last_open = opens_;
  if (is_new) slot->state = Slot::State::kLoading;
  lock.unlock();

  if (is_new) use->load(task, store, range.partitions.size());
  return use->start(task, store, range.partitions.first) ? std::move(use) : nullptr;
}

BandCache::Slot* BandCache::claim_slot(const BlockRange& range, IdRange wanted) {
  Slot* oldest = nullptr;
  for (Slot& slot : slots_) {
    const IdRange held = slot.range.partitions;
    const bool is_ours = held.size() != 0 && slot.range.shuffle == range.shuffle;
    if (is_ours && held.first >= range.partitions.end) wanted.end = std::min(wanted.end, held.first);
    if (is_ours && held.end <= range.partitions.first) wanted.first = std::max(wanted.first, held.end);
    const bool may_go = slot.users == 0 && (is_ours || held.size() == 0 || opens_ - slot.last_open > kOpensUntilStale);
    if (may_go && (oldest == nullptr || slot.last_open < oldest->last_open)) oldest = &slot;
  }
  if (oldest == nullptr || wanted.size() <= range.partitions.size()) return nullptr;
  oldest->range = {range.shuffle, range.maps, wanted};
  return oldest;
}

}  // namespace faro::detail
