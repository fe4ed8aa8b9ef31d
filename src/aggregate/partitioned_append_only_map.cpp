#include "aggregate/partitioned_append_only_map.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "aggregate/batch_matches.hpp"
#include "base/hashing.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

constexpr int kSaltBits = 16;
/// Where a record starts is known only from the one before, so a walk would wait for each in turn.
constexpr std::size_t kPageWalkAheadBytes = 2 * kKiB;

/// Never zero, so that an empty slot has no key's salt.
std::uint16_t salt_of(std::uint64_t hash) { return static_cast<std::uint16_t>(hash >> (64 - kSaltBits) | 1); }

bool has_salt(std::uint64_t slot, std::uint64_t hash) { return static_cast<std::uint16_t>(slot) == salt_of(hash); }

std::uint64_t make_slot(const char* stored_record, std::uint64_t hash) {
  return reinterpret_cast<std::uintptr_t>(stored_record) << kSaltBits | salt_of(hash);
}

char* record_in(std::uint64_t slot) {
  return reinterpret_cast<char*>(slot >> kSaltBits);  // NOLINT(performance-no-int-to-ptr): 8-byte slots
}

/// The record in the first two slots that has the hash's salt, or else one that holds no combiner. A branch would
/// mispredict.
const char* likely_record(std::span<const std::uint64_t> table, std::uint64_t hash) {
  static constexpr std::array<char, 2 * kRecordPadding> kNoRecord{};
  const auto pick = [hash](std::uint64_t slot, std::uint64_t other) {
    return other ^ ((slot ^ other) & -std::uint64_t{has_salt(slot, hash)});
  };
  const std::size_t mask = table.size() - 1;
  return record_in(pick(table[hash & mask], pick(table[(hash + 1) & mask], make_slot(kNoRecord.data(), hash))));
}

/// The pages are the table's own, though a view says const.
char* combiner_in(const RecordView& held) { return const_cast<char*>(held.value().data()); }

using Hashes = std::array<std::uint64_t, kBatchRecords>;

}  // namespace

std::span<PartitionedAppendOnlyMap::Slot> PartitionedAppendOnlyMap::slots() const {
  return table_.as<Slot>().first(table_.size() / sizeof(Slot) / 2);
}

std::size_t PartitionedAppendOnlyMap::insert(RecordBatch batch, const Growth& growth) {
  if (2 * (keys_ + batch.size()) > slots().size() && !grow_table(growth)) return 0;
  const std::span<Slot> table = slots();
  const std::size_t mask = table.size() - 1;

  // Each step is taken for the whole batch, without a branch that depends on the table, so that its misses overlap.
  Hashes hashes;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    hashes[index] = table_hash(batch[index].key());
    __builtin_prefetch(&table[hashes[index] & mask]);
  }
  std::array<const char*, kBatchRecords> likely;
  const std::size_t last_byte = combiner_size_ + 3;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    likely[index] = likely_record(table, hashes[index]);
    __builtin_prefetch(likely[index]);
    __builtin_prefetch(likely[index] + last_byte + batch[index].key_size);
  }
  // All the records of one key end up in the same list, so they are combined in their order.
  const BatchMatches matches(batch, [&](std::size_t index, char*& combiner) {
    const RecordView held = load_record(likely[index]);
    const bool is_record = holds_combiner(held);
    combiner = combiner_in(held);
    return same_key(batch[index].key(), held.key()) & is_record;
  });

  std::size_t done = batch.size();
  std::array<Aggregator::Match, kBatchRecords> later;
  std::size_t later_count = 0;
  for (const std::size_t index : matches.others()) {
    const RecordView& record = batch[index];
    char* combiner = nullptr;
    if (Slot* const empty = find(record, hashes[index], table, combiner)) {
      const char* const added = add_key(record.key(), growth, combiner);
      if (added == nullptr) {
        done = index;
        break;
      }
      *empty = make_slot(added, hashes[index]);
      if (start_combiner(record, combiner)) continue;
    }
    later[later_count++] = {combiner, &record};
  }
  aggregator_.merge_all({later.data(), later_count});
  const auto found = matches.found();
  aggregator_.merge_all(
      {found.begin(), std::ranges::lower_bound(found, batch.data() + done, {}, &Aggregator::Match::record)});
  return done;
}

[[gnu::always_inline]] inline PartitionedAppendOnlyMap::Slot* PartitionedAppendOnlyMap::find(const RecordView& record,
                                                                                             std::uint64_t hash,
                                                                                             std::span<Slot> table,
                                                                                             char*& combiner) {
  const std::size_t mask = table.size() - 1;
  std::size_t at = hash & mask;
  for (; table[at] != 0; at = (at + 1) & mask) {
    if (!has_salt(table[at], hash)) continue;
    const RecordView held = load_record(record_in(table[at]));
    if (!same_key(record.key(), held.key())) continue;
    combiner = combiner_in(held);
    return nullptr;
  }
  return &table[at];
}

[[gnu::always_inline]] inline const char* PartitionedAppendOnlyMap::add_key(std::string_view key, const Growth& growth,
                                                                            char*& combiner) {
  const auto key_size = static_cast<std::uint32_t>(key.size());
  const RecordView held{nullptr, static_cast<std::uint32_t>(key_size + 1 + combiner_size_), key_size, key_size + 1, 0};
  char* const stored = pages_.take(stored_size(held), growth);
  if (stored == nullptr) return nullptr;
  char* const copy = store_record_header(stored, held);
  copy_padded(copy, key.data(), key_size);
  copy[key_size] = 0;
  combiner = copy + held.value_offset;
  ++keys_;
  return stored;
}

[[gnu::always_inline]] inline bool PartitionedAppendOnlyMap::start_combiner(const RecordView& record,
                                                                            char* combiner) const {
  if (holds_combiner(record)) {
    copy_padded(combiner, record.value().data(), combiner_size_);
  } else if (starts_from_zero_) {
    std::memset(combiner, 0, combiner_size_);
    return false;
  } else {
    aggregator_.create_combiner(combiner, record.value());
  }
  return true;
}

template <class Visit>
void PartitionedAppendOnlyMap::for_each_batch(Visit visit) const {
  std::array<RecordView, kBatchRecords> batch{};
  std::array<const char*, kBatchRecords> stored_records{};
  for (std::size_t index = 0; index < pages_.page_count(); ++index) {
    const std::string_view page = pages_.page(index);
    for (const char* at = page.data(); at != page.data() + page.size();) {
      std::size_t count = 0;
      for (; count < kBatchRecords && at != page.data() + page.size(); ++count) {
        __builtin_prefetch(at + kPageWalkAheadBytes);
        stored_records[count] = at;
        batch[count] = load_record(at);
        at = batch[count].data + batch[count].size;
      }
      visit(RecordBatch(batch.data(), count), stored_records);
    }
  }
}

bool PartitionedAppendOnlyMap::grow_table(const Growth& growth) {
  if (keys_ + kBatchRecords > kMostSortEntries) return false;
  // Each key is hashed again at every step, so the steps are long while memory is no concern.
  const std::size_t factor = table_.size() < growth.fair_share_bytes() / 32 ? 4 : 2;
  Buffer larger = growth.allocate(std::max(factor * table_.size(), 64 * kKiB));
  if (!larger) return false;
  table_ = std::move(larger);
  const std::span<Slot> table = slots();
  const std::size_t mask = table.size() - 1;
  std::fill(table.begin(), table.end(), 0);

  // From the pages, not the old slots: that reads the keys in order, and gives the oldest, often the hottest, the
  // shortest probes.
  for_each_batch([&](RecordBatch batch, const auto& stored_records) {
    Hashes hashes;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      hashes[index] = table_hash(batch[index].key());
      __builtin_prefetch(&table[hashes[index] & mask]);
    }
    for (std::size_t index = 0; index < batch.size(); ++index) {
      std::size_t at = hashes[index] & mask;
      while (table[at] != 0) at = (at + 1) & mask;
      table[at] = make_slot(stored_records[index], hashes[index]);
    }
  });
  return true;
}

std::unique_ptr<SortedRecords> PartitionedAppendOnlyMap::take_sorted(Order order) {
  SortEntry* entry = table_.as<SortEntry>().data();
  for_each_batch([&](RecordBatch batch, const auto& stored_records) {
    if (partitioner_ != nullptr) {
      aggregator_.restore_routes(batch);
      partitioner_->assign(batch);
    }
    for (std::size_t index = 0; index < batch.size(); ++index) *entry++ = {batch[index].route, stored_records[index]};
  });
  return std::make_unique<SortedRecords>(std::exchange(pages_, {}), std::move(table_), std::exchange(keys_, 0), order);
}

}  // namespace faro::detail
