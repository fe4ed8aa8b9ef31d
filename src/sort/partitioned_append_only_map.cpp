#include "sort/partitioned_append_only_map.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/hashing.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

constexpr int kSaltBits = 16;

std::uint16_t salt_of(std::uint64_t hash) { return static_cast<std::uint16_t>(hash >> (64 - kSaltBits)); }

std::uint64_t make_slot(const char* stored_record, std::uint64_t hash) {
  return reinterpret_cast<std::uintptr_t>(stored_record) << kSaltBits | salt_of(hash);
}

char* record_in(std::uint64_t slot) {
  return reinterpret_cast<char*>(slot >> kSaltBits);  // NOLINT(performance-no-int-to-ptr): 8-byte slots
}

using Hashes = std::array<std::uint64_t, kBatchRecords>;

void hash_and_prefetch(RecordBatch batch, std::span<const std::uint64_t> slots, Hashes& hashes) {
  for (std::size_t index = 0; index < batch.size(); ++index) {
    hashes[index] = table_hash(batch[index].key());
    __builtin_prefetch(&slots[hashes[index] & (slots.size() - 1)]);
  }
}

}  // namespace

std::span<PartitionedAppendOnlyMap::Slot> PartitionedAppendOnlyMap::slots() const {
  return table_.as<Slot>().first(table_.size() / sizeof(Slot) / 2);
}

std::size_t PartitionedAppendOnlyMap::insert(RecordBatch batch, const Growth& growth) {
  if (2 * (keys_ + batch.size()) > slots().size() && !grow_table(growth)) return 0;
  const std::span<Slot> table = slots();
  const std::size_t mask = table.size() - 1;

  // Three passes, so that the batch's cache misses overlap: the slots, the records they point to, then the work.
  Hashes hashes;
  hash_and_prefetch(batch, table, hashes);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Slot slot = table[hashes[index] & mask];
    const char* const stored = slot != 0 ? record_in(slot) : batch[index].data;
    __builtin_prefetch(stored);
    __builtin_prefetch(stored + batch[index].size + 2);
  }
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const RecordView& record = batch[index];
    for (std::size_t at = hashes[index] & mask;; at = (at + 1) & mask) {
      if (table[at] == 0) {
        const char* const added = add_record(record, growth);
        if (added == nullptr) return index;
        table[at] = make_slot(added, hashes[index]);
        break;
      }
      if (static_cast<std::uint16_t>(table[at]) != salt_of(hashes[index])) continue;
      const RecordView held = load_record(record_in(table[at]));
      if (!same_key(held.key(), record.key())) continue;
      char* const combiner = const_cast<char*>(held.value().data());
      if (input_ == Combining::kValues) {
        aggregator_.merge_value(combiner, record.value());
      } else {
        aggregator_.merge_combiners(combiner, record.value().data());
      }
      break;
    }
  }
  return batch.size();
}

const char* PartitionedAppendOnlyMap::add_record(const RecordView& record, const Growth& growth) {
  const std::size_t combiner_size = aggregator_.combiner_size();
  const RecordView held{nullptr, static_cast<std::uint32_t>(record.key_size + combiner_size), record.key_size,
                        record.key_size, 0};
  char* const stored = pages_.take(stored_size(held), growth);
  if (stored == nullptr) return nullptr;
  char* const key = store_record_header(stored, held);
  copy_padded(key, record.data, record.key_size);
  if (input_ == Combining::kValues) {
    aggregator_.create_combiner(key + record.key_size, record.value());
  } else {
    copy_padded(key + record.key_size, record.value().data(), combiner_size);
  }
  ++keys_;
  return stored;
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
  Buffer larger = growth.allocate(std::max(2 * table_.size(), 64 * kKiB));
  if (!larger) return false;
  table_ = std::move(larger);
  const std::span<Slot> table = slots();
  const std::size_t mask = table.size() - 1;
  std::fill(table.begin(), table.end(), 0);

  // From the pages, not the old slots: that reads the keys in order, and gives the oldest, often the hottest, the
  // shortest probes.
  for_each_batch([&](RecordBatch batch, const auto& stored_records) {
    Hashes hashes;
    hash_and_prefetch(batch, table, hashes);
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
      for (RecordView& record : batch) record.route = record.key_size;
      partitioner_->assign(batch);
    }
    for (std::size_t index = 0; index < batch.size(); ++index) *entry++ = {batch[index].route, stored_records[index]};
  });
  return std::make_unique<SortedRecords>(std::exchange(pages_, {}), std::move(table_), std::exchange(keys_, 0), order);
}

}  // namespace faro::detail
