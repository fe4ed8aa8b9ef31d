#include "table/operators/join_table.hpp"

#include "base/errors.hpp"
#include "base/hashing.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// Linux gives out no higher address unless it is asked to.
constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << 48) - 1;
constexpr std::size_t kLeastTablePageBytes = 64 * kKiB;
constexpr std::uint32_t kMostKeyBytes = (1U << 30) - 1;

JoinTable::Entry* entry_in(std::uint64_t slot) {
  return reinterpret_cast<JoinTable::Entry*>(slot & kAddressMask);  // NOLINT(performance-no-int-to-ptr): it is tagged
}

}  // namespace

std::size_t JoinTable::next_page_bytes() const {
  // Probes go all over the table, so it takes huge pages as soon as it can.
  const std::size_t wanted = std::min({4 * page_bytes_, budget_bytes_ / 8, Mapping::kHugePageBytes});
  return std::max(std::bit_floor(wanted), kLeastTablePageBytes);
}

bool JoinTable::try_add(const RecordView& record, bool can_match) {
  const std::size_t bytes = entry_bytes(record.size);
  const bool needs_page = pages_.empty() || bytes > pages_.back().buffer.size() - pages_.back().used_bytes;
  const std::size_t added_bytes = needs_page ? std::max(bytes, next_page_bytes() - kRecordPadding) : 0;
  if (record.key_size > kMostKeyBytes) fail(kBadData, "the key of a join is over 1 GiB");
  if (count_ != 0 && page_bytes_ + added_bytes + slots_for(count_ + 1) * sizeof(std::uint64_t) > budget_bytes_)
    return false;
  if (needs_page) pages_.push_back({memory_.allocate_large(added_bytes)});
  page_bytes_ += added_bytes;

  Page& page = pages_.back();
  latest_ = new (page.buffer.data() + page.used_bytes)
      Entry{nullptr, record.size, record.key_size & kMostKeyBytes, can_match, false};
  copy_bytes(reinterpret_cast<char*>(latest_ + 1), record.bytes());
  page.used_bytes += bytes;
  ++count_;
  return true;
}

void JoinTable::build_index() {
  slots_ = memory_.allocate(slots_for(count_) * sizeof(std::uint64_t));
  std::ranges::fill(slots_.as<std::uint64_t>(), 0);
  std::array<Entry*, kBatchRecords> batch;
  std::size_t size = 0;
  for_each([&](Entry& entry) {
    if (entry.can_match) batch[size++] = &entry;
    if (size == batch.size()) insert({batch.data(), std::exchange(size, 0)});
  });
  insert({batch.data(), size});
}

void JoinTable::insert(std::span<Entry* const> entries) {
  const std::span<std::uint64_t> slots = slots_.as<std::uint64_t>();
  std::array<std::uint64_t, kBatchRecords> hashes;
  for (std::size_t index = 0; index < entries.size(); ++index)
    __builtin_prefetch(&slots[(hashes[index] = table_hash(entries[index]->key())) & (slots.size() - 1)]);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    std::uint64_t& slot = slot_for(entries[index]->key(), hashes[index]);
    entries[index]->next = entry_in(slot);
    slot = (hashes[index] & ~kAddressMask) | reinterpret_cast<std::uintptr_t>(entries[index]);
  }
}

std::uint64_t& JoinTable::slot_for(std::string_view key, std::uint64_t hash) const {
  const std::span<std::uint64_t> slots = slots_.as<std::uint64_t>();
  for (std::uint64_t at = hash;; ++at) {
    std::uint64_t& slot = slots[at & (slots.size() - 1)];
    if (slot == 0 || ((slot ^ hash) <= kAddressMask && same_key(key, entry_in(slot)->key()))) return slot;
  }
}

void JoinTable::find(std::span<const RecordView> records, Entry** found) const {
  // Each pass asks for the memory that the next reads.
  const std::span<std::uint64_t> slots = slots_.as<std::uint64_t>();
  std::array<std::uint64_t, kBatchRecords> hashes;
  for (std::size_t index = 0; index < records.size(); ++index)
    __builtin_prefetch(&slots[(hashes[index] = table_hash(records[index].key())) & (slots.size() - 1)]);
  for (const std::uint64_t hash : std::span(hashes).first(records.size())) {
    const std::uint64_t first = slots[hash & (slots.size() - 1)];
    const std::uint64_t likely = (first ^ hash) <= kAddressMask ? first : slots[(hash + 1) & (slots.size() - 1)];
    __builtin_prefetch(entry_in(likely));
    __builtin_prefetch(entry_in(likely + kCacheLineBytes - alignof(Entry)));
  }
  for (std::size_t index = 0; index < records.size(); ++index)
    found[index] = entry_in(slot_for(records[index].key(), hashes[index]));
}

void JoinTable::clear() {
  pages_.clear();
  slots_ = {};
  page_bytes_ = count_ = 0;
  latest_ = nullptr;
}

}  // namespace faro::detail
