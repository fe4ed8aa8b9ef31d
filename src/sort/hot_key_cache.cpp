#include "sort/hot_key_cache.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "base/sizes.hpp"
#include "sort/batch_indexes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostCacheBytes = 2 * kMiB;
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

/// A cheap hash will do, since a clash only sends a key on to the table.
std::size_t slot_number(const ShortKey& key, std::size_t slots) {
  const std::uint64_t hash = key.first * 0x9E3779B97F4A7C15 + swap_bytes(key.second) * 0xD1342543DE82EF95;
  return (hash >> 32) * slots >> 32;
}

std::size_t cache_bytes(const TaskMemory& memory) {
  return std::min(kMostCacheBytes, std::bit_floor(memory.fair_share_bytes() / 16));
}

}  // namespace

bool HotKeyCache::suits(const Aggregator& aggregator, const TaskMemory& memory) {
  return cache_bytes(memory) >= kFewestCacheSlots * (kShortKeyBytes + aggregator.combiner_size());
}

HotKeyCache::HotKeyCache(const Aggregator& aggregator, TaskMemory& memory)
    : aggregator_(aggregator),
      slot_bytes_(kShortKeyBytes + aggregator.combiner_size()),
      slots_(memory.allocate(cache_bytes(memory))),
      slot_count_(slots_.size() / slot_bytes_) {
  std::ranges::fill(slots_.as<char>(), 0);
}

RecordBatch HotKeyCache::combine(RecordBatch batch) {
  // Each step is taken for the whole batch, so that its cache misses overlap.
  std::array<ShortKey, kBatchRecords> keys;
  std::array<char*, kBatchRecords> slots;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    keys[index] = slot_key(batch[index]);
    slots[index] = slots_.data() + slot_number(keys[index], slot_count_) * slot_bytes_;
    __builtin_prefetch(slots[index]);
    __builtin_prefetch(slots[index] + slot_bytes_ - 1);
  }
  // All the records of one key end up in the same list, so they are combined in their order.
  BatchIndexes found;
  BatchIndexes others;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const bool is_found = slot_has(slots[index], keys[index]);
    found.add_if(is_found, index);
    others.add_if(!is_found, index);
  }
  for (const std::size_t index : found.all()) {
    aggregator_.merge_value(slots[index] + kShortKeyBytes, batch[index].value());
  }

  std::size_t passed = 0;
  for (const std::size_t index : others.all()) {
    char* const slot = slots[index];
    if (slot[kSizeByte] == 0 && batch[index].key_size <= kSizeByte) {
      store(slot, keys[index]);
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
  if (records_ >= kRecordsPerReview) is_cold_ = 2 * std::exchange(misses_, 0) > std::exchange(records_, 0);
}

void HotKeyCache::write_to(RecordSink& sink) const {
  std::array<RecordView, kBatchRecords> batch{};
  for (std::size_t number = 0; number < slot_count_;) {
    std::size_t count = 0;
    for (; number < slot_count_ && count < kBatchRecords; ++number) {
      const char* const slot = slots_.data() + number * slot_bytes_;
      if (slot[kSizeByte] == 0) continue;
      const auto key_size = static_cast<std::uint32_t>(slot[kSizeByte] - 1);
      batch[count++] = {slot, static_cast<std::uint32_t>(slot_bytes_), key_size, kShortKeyBytes, key_size};
    }
    if (count != 0) sink.write({batch.data(), count});
  }
}

}  // namespace faro::detail
