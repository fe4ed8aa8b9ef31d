#include "table/operators/top_records.hpp"

#include <algorithm>

#include "base/hashing.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kSharePerTopByte = 32;
constexpr std::size_t kMostTopBytes = 2 * kMiB;
constexpr std::size_t kTopBytesPerEntry = 64;
constexpr std::size_t kLeastEntriesAtTrim = 1024;

std::string_view group_of(const RecordView& record) { return {record.data, record.route}; }

}  // namespace

TopRecords::TopRecords(TaskMemory& memory, std::uint64_t limit, RecordSink& next)
    : limit_(limit),
      next_(next),
      bytes_(memory.allocate(std::bit_floor(std::min(memory.fair_share_bytes() / kSharePerTopByte, kMostTopBytes)))),
      entries_(memory.allocate(bytes_.size() / kTopBytesPerEntry * sizeof(Entry))),
      count_at_trim_(std::min(kLeastEntriesAtTrim, entries_.as<Entry>().size())),
      slots_(memory.allocate(2 * entries_.as<Entry>().size() * sizeof(std::uint32_t))) {}

void TopRecords::write(RecordBatch batch) {
  for (; !batch.empty() && !has_given_up_; batch = batch.subspan(1)) {
    RecordView record = batch.front();
    if (has_bounds_ && is_beyond_bound(record)) continue;
    if (!has_room(record)) trim();
    if (has_given_up_ || !has_room(record)) {
      flush();
      next_.write({&record, 1});
      continue;
    }
    char* const copy = bytes_.data() + std::exchange(used_bytes_, used_bytes_ + record.size);
    copy_bytes(copy, record.bytes());
    record.data = copy;
    entries_.as<Entry>()[count_++] = {record, false};
  }
  if (!batch.empty()) next_.write(batch);
}

bool TopRecords::has_room(const RecordView& record) const {
  return count_ < count_at_trim_ && record.size <= bytes_.size() - used_bytes_;
}

bool TopRecords::is_beyond_bound(const RecordView& record) const {
  const std::uint32_t number = slot_of(record);
  return number != 0 && record.key() >= entries_.as<Entry>()[number - 1].record.key();
}

std::uint32_t& TopRecords::slot_of(const RecordView& record) const {
  const std::span<std::uint32_t> slots = slots_.as<std::uint32_t>();
  for (std::uint64_t at = table_hash(group_of(record));; ++at) {
    std::uint32_t& slot = slots[at & (slots.size() - 1)];
    if (slot == 0 || group_of(entries_.as<Entry>()[slot - 1].record) == group_of(record)) return slot;
  }
}

void TopRecords::trim() {
  // Records lie in the order that they came, so their addresses break ties.
  const std::span<Entry> entries = entries_.as<Entry>();
  std::ranges::sort(entries.first(count_), {},
                    [](const Entry& entry) { return std::pair(entry.record.key(), entry.record.data); });
  std::size_t kept = 0;
  std::uint64_t in_group = 0;
  std::string_view group;
  for (const Entry& entry : entries.first(count_)) {
    in_group = std::exchange(group, group_of(entry.record)) == group_of(entry.record) ? in_group + 1 : 1;
    if (in_group <= limit_) entries[kept++] = {entry.record, in_group == limit_};
  }
  count_ = kept;

  std::ranges::sort(entries.first(count_), {}, [](const Entry& entry) { return entry.record.data; });
  std::ranges::fill(slots_.as<std::uint32_t>(), 0);
  used_bytes_ = 0;
  for (std::uint32_t number = 1; Entry & entry : entries.first(count_)) {
    RecordView& record = entry.record;
    record.data = static_cast<char*>(std::memmove(bytes_.data() + used_bytes_, record.data, record.size));
    used_bytes_ += record.size;
    if (entry.is_bound) slot_of(record) = number;
    has_bounds_ = has_bounds_ || entry.is_bound;
    ++number;
  }
  count_at_trim_ = std::min(std::max(2 * count_, kLeastEntriesAtTrim), entries.size());
  has_given_up_ = 2 * count_ > entries.size() || 2 * used_bytes_ > bytes_.size();
}

void TopRecords::flush() {
  if (!has_given_up_ && count_ != 0) trim();
  std::array<RecordView, kBatchRecords> batch;
  for (std::span<const Entry> rest = entries_.as<Entry>().first(count_); !rest.empty();) {
    const std::size_t size = std::min(rest.size(), batch.size());
    std::ranges::transform(rest.first(size), batch.begin(), &Entry::record);
    next_.write({batch.data(), size});
    rest = rest.subspan(size);
  }
  count_ = used_bytes_ = 0;
  has_bounds_ = false;
}

}  // namespace faro::detail
