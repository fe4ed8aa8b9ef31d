#include "table/operators/join_table.hpp"

#include "base/errors.hpp"
#include "base/hashing.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// Linux gives out no higher address unless it is asked to.
constexpr std::uint64_t kAddressMask = (std::uint64_t{1} << 48) - 1;
constexpr std::uint64_t kTagMask = std::uint64_t{0xFF} << 56;
constexpr std::uint64_t kFilterMask = ~(kAddressMask | kTagMask);
constexpr std::size_t kLeastTablePageBytes = 64 * kKiB;
constexpr std::uint32_t kMostKeyBytes = (1U << 30) - 1;

JoinTable::Entry* entry_in(std::uint64_t slot) {
  return reinterpret_cast<JoinTable::Entry*>(slot & kAddressMask);  // NOLINT(performance-no-int-to-ptr): it is tagged
}

bool has_tag_of(std::uint64_t slot, std::uint64_t hash) { return ((slot ^ hash) & kTagMask) == 0; }

/// The two bits that a key sets in the filter of the slot where its search starts.
std::uint64_t filter_bits(std::uint64_t hash) {
  return (std::uint64_t{1} << (hash >> 48 & 7) | std::uint64_t{1} << (hash >> 51 & 7)) << 48;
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
    slot = (hashes[index] & kTagMask) | (slot & kFilterMask) | reinterpret_cast<std::uintptr_t>(entries[index]);
    slots[hashes[index] & (slots.size() - 1)] |= filter_bits(hashes[index]);
  }
}

std::uint64_t& JoinTable::slot_for(std::string_view key, std::uint64_t hash) const {
  const std::span<std::uint64_t> slots = slots_.as<std::uint64_t>();
  for (std::uint64_t at = hash;; ++at) {
    std::uint64_t& slot = slots[at & (slots.size() - 1)];
    if (slot == 0 || (has_tag_of(slot, hash) && same_key(key, entry_in(slot)->key()))) return slot;
  }
}

void JoinTable::find(std::span<const RecordView> records, Entry** found) const {
  // Each pass asks for the memory that the next reads.
  const std::span<std::uint64_t> slots = slots_.as<std::uint64_t>();
  std::array<std::uint64_t, kBatchRecords> hashes;
  for (std::size_t index = 0; index < records.size(); ++index)
    __builtin_prefetch(&slots[(hashes[index] = table_hash(records[index].key())) & (slots.size() - 1)]);
  // Nineteen in twenty absent keys end here, without a branch to mispredict.
  std::array<std::uint32_t, kBatchRecords> candidates;
  std::size_t count = 0;
  for (std::uint32_t index = 0; index < records.size(); ++index) {
    found[index] = nullptr;
    candidates[count] = index;
    count += (filter_bits(hashes[index]) & ~slots[hashes[index] & (slots.size() - 1)]) == 0 ? 1U : 0U;
  }
  for (const std::uint32_t index : std::span(candidates).first(count)) {
    const std::uint64_t hash = hashes[index];
    const std::uint64_t step = has_tag_of(slots[hash & (slots.size() - 1)], hash) ? 0 : 1;
    const std::uint64_t likely = slots[(hash + step) & (slots.size() - 1)];
    __builtin_prefetch(entry_in(likely));
    __builtin_prefetch(entry_in(likely + kCacheLineBytes - alignof(Entry)));
  }
  for (const std::uint32_t index : std::span(candidates).first(count))
    found[index] = entry_in(slot_for(records[index].key(), hashes[index]));
}

void JoinTable::clear() {
  pages_.clear();
  slots_ = {};
  page_bytes_ = count_ = 0;
  latest_ = nullptr;
}

}  // namespace faro::detail
