#include "sort/sorted_records.hpp"

#include <algorithm>
#include <utility>

#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kCacheLineBytes = 64;

void sort_each_partition(std::span<SortEntry> entries, SortEntry* spare) {
  while (!entries.empty()) {
    const std::uint64_t partition = entries.front().prefix;
    const auto end = std::partition_point(entries.begin(), entries.end(),
                                          [=](const SortEntry& entry) { return entry.prefix == partition; });
    const std::span<SortEntry> part(entries.begin(), end);
    sort_by_key(part, spare);
    for (SortEntry& entry : part) entry.prefix = partition;
    entries = {end, entries.end()};
  }
}

}  // namespace

SortedRecords::SortedRecords(PageList pages, Buffer entries, std::size_t count, Order order)
    : pages_(std::move(pages)), buffer_(std::move(entries)), entries_(buffer_.as<SortEntry>().first(count)) {
  SortEntry* const spare = entries_.data() + count;
  const auto before = [](const SortEntry& left, const SortEntry& right) { return left.prefix < right.prefix; };
  if (!std::is_sorted(entries_.begin(), entries_.end(), before)) sort_by_prefix(entries_, spare);
  if (order == Order::kKey) sort_each_partition(entries_, spare);
}

RecordBatch SortedRecords::next() {
  const RecordBatch batch(batch_.data(), std::min(entries_.size() - position_, kBatchRecords));
  for (RecordView& record : batch) {
    const SortEntry& entry = entries_[position_++];
    record = load_record(entry.stored_record(), static_cast<std::uint32_t>(entry.prefix));
    if (position_ + kPrefetchDistance >= entries_.size()) continue;
    // The size of the record ahead is not known without the miss that this hides; its neighbour's is a fair guess.
    const char* const ahead = entries_[position_ + kPrefetchDistance].stored_record();
    const std::size_t reach = std::min<std::size_t>(record.size + 2, 2 * kCacheLineBytes);
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + reach / 2);
    __builtin_prefetch(ahead + reach);
  }
  return batch;
}

}  // namespace faro::detail
