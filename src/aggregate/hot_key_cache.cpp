#include "aggregate/hot_key_cache.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "aggregate/batch_matches.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostFirstCacheBytes = 2 * kMiB;
constexpr std::size_t kMostCacheBytes = 32 * kMiB;
constexpr std::size_t kCacheGrowth = 4;
constexpr std::size_t kFewestCacheSlots = 256;
constexpr std::size_t kRecordsPerReview = 64 * 1024;

/// A slot starts with its key, filled up with zeros, and a last byte that is one more than its size, or zero if the
/// slot is empty.
constexpr std::size_t kSizeByte = kShortKeyBytes - 1;

/// A key that is too long gets a last byte that no slot has.
ShortKey slot_key(const RecordView& record) {
  const std::size_t size = std::min<std::size_t>(record.key_size, kShortKeyBytes);
  const auto [first, second] = load_short_key(record.data, size);
  return {first, second | (size + 1) << 56};
}

bool slot_has(const char* slot, const ShortKey& key) {
  const auto held = load<ShortKey>(slot);
  return ((held.first ^ key.first) | (held.second ^ key.second)) == 0;
}

/// A cheap hash will do, since a clash only sends a key on to the table. Keys that are apart stay so among a multiple
/// of the slots.
std::size_t slot_number(const ShortKey& key, std::size_t slots) {
  const std::uint64_t hash = key.first * 0x9E3779B97F4A7C15 + swap_bytes(key.second) * 0xD1342543DE82EF95;
  return (hash >> 32) * slots >> 32;
}

/// Even under a cap that leaves no room for caches it has a sixteenth of a share, since combining rests on it.
std::size_t most_cache_bytes(const TaskMemory& memory) {
  return std::min(kMostCacheBytes, std::bit_floor(std::max(memory.fair_share_bytes() / 16, memory.fair_cache_bytes())));
}

std::size_t first_cache_bytes(const TaskMemory& memory) {
  std::size_t bytes = most_cache_bytes(memory);
  while (bytes > kMostFirstCacheBytes) bytes /= kCacheGrowth;
  return bytes;
}

Buffer empty_slots(TaskMemory& memory, std::size_t bytes) {
  Buffer slots = memory.allocate(bytes);
  std::ranges::fill(slots.as<char>(), 0);
  return slots;
}

/// Calls `visit(slots)` with up to a batch of the slots that hold a key. A branch on each would mispredict.
template <class Visit>
void for_each_full_slot(std::string_view slots, std::size_t slot_bytes, const Visit& visit) {
  std::array<const char*, kBatchRecords> full;
  for (std::size_t at = 0; at < slots.size();) {
    std::size_t count = 0;
    for (; at < slots.size() && count < kBatchRecords; at += slot_bytes) {
      full[count] = &slots[at];
      count += static_cast<std::size_t>(slots[at + kSizeByte] != 0);
    }
    if (count != 0) visit(std::span(full).first(count));
  }
}

}  // namespace

bool HotKeyCache::suits(const Aggregator& aggregator, const TaskMemory& memory) {
  return first_cache_bytes(memory) >= kFewestCacheSlots * (kShortKeyBytes + aggregator.combiner_size());
}

HotKeyCache::HotKeyCache(const Aggregator& aggregator, TaskMemory& memory)
    : aggregator_(aggregator),
      memory_(memory),
      slot_bytes_(kShortKeyBytes + aggregator.combiner_size()),
      most_bytes_(most_cache_bytes(memory)),
      slots_(empty_slots(memory, first_cache_bytes(memory))),
      slot_count_(slots_.size() / slot_bytes_) {}

RecordBatch HotKeyCache::combine(RecordBatch batch) {
  // Each step is taken for the whole batch, so that its cache misses overlap.
  std::array<ShortKey, kBatchRecords> keys;
  std::array<char*, kBatchRecords> slots;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    keys[index] = slot_key(batch[index]);
    slots[index] = slots_.data() + slot_number(keys[index], slot_count_) * slot_bytes_;
    __builtin_prefetch(slots[index], 0, 2);
    __builtin_prefetch(slots[index] + slot_bytes_ - 1, 0, 2);
  }
  // All the records of one key end up in the same list, so they are combined in their order.
  const BatchMatches matches(batch, [&](std::size_t index, char*& combiner) {
    combiner = slots[index] + kShortKeyBytes;
    return slot_has(slots[index], keys[index]);
  });
  aggregator_.merge_all(matches.found());

  std::size_t passed = 0;
  for (const std::size_t index : matches.others()) {
    char* const slot = slots[index];
    if (slot[kSizeByte] == 0 && batch[index].key_size <= kSizeByte) {
      store(slot, keys[index]);
      ++keys_;
      aggregator_.create_combiner(slot + kShortKeyBytes, batch[index].value());
    } else if (slot_has(slot, keys[index])) {
      aggregator_.merge_value(slot + kShortKeyBytes, batch[index].value());
    } else {
      batch[passed++] = batch[index];
    }
  }
  review(batch.size(), passed);
  return batch.first(passed);
}

void HotKeyCache::review(std::size_t records, std::size_t misses) {
  records_ += records;
  misses_ += misses;
  if (records_ < kRecordsPerReview) return;
  reviewed_records_ += records_;
  is_cold_ = 2 * std::exchange(misses_, 0) > std::exchange(records_, 0);
  // The records so far pay for the new slots, so a short task keeps a small cache.
  const bool is_crowded = 4 * keys_ > slot_count_ && reviewed_records_ >= kCacheGrowth * slot_count_;
  if (is_crowded && !is_cold_ && slots_.size() < most_bytes_) grow();
}

void HotKeyCache::grow() {
  Buffer larger = empty_slots(memory_, kCacheGrowth * slots_.size());
  const std::size_t count = kCacheGrowth * slot_count_;
  for_each_full_slot({slots_.data(), slot_count_ * slot_bytes_}, slot_bytes_, [&](std::span<const char*> slots) {
    for (const char* const slot : slots) {
      std::memcpy(larger.data() + slot_number(load<ShortKey>(slot), count) * slot_bytes_, slot, slot_bytes_);
    }
  });
  slots_ = std::move(larger);
  slot_count_ = count;
}

void HotKeyCache::write_to(RecordSink& sink) const {
  std::array<RecordView, kBatchRecords> batch{};
  for_each_full_slot({slots_.data(), slot_count_ * slot_bytes_}, slot_bytes_, [&](std::span<const char*> slots) {
    std::ranges::transform(slots, batch.begin(), [this](const char* slot) {
      const auto key_size = static_cast<std::uint32_t>(slot[kSizeByte] - 1);
      return RecordView{slot, static_cast<std::uint32_t>(slot_bytes_), key_size, kShortKeyBytes, 0};
    });
    aggregator_.restore_routes({batch.data(), slots.size()});
    sink.write({batch.data(), slots.size()});
  });
}

}  // namespace faro::detail
