#include "sort/sorted_records.hpp"

#include <algorithm>
#include <utility>

#include "base/sizes.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {

SortedRecords::SortedRecords(PageList pages, Buffer entries, std::size_t count, Order order)
    : pages_(std::move(pages)),
      buffer_(std::move(entries)),
      entries_(buffer_.as<SortEntry>().first(count)),
      order_(order) {
  if (!std::ranges::is_sorted(entries_, {}, &SortEntry::prefix)) sort_by_prefix(entries_, spare());
}

SortedRecords::SortedRecords(PageList pages, Buffer entries, std::size_t count, const PrefixLoader& loader)
    : pages_(std::move(pages)),
      buffer_(std::move(entries)),
      entries_(buffer_.as<SortEntry>().first(count)),
      order_(Order::kKey),
      partition_end_(count),
      depth_(loader.finish(entries_)) {
  sort_by_prefix(entries_, spare());
}

RecordBatch SortedRecords::next() {
  if (position_ == partition_end_ && position_ != entries_.size()) start_partition();
  const RecordBatch batch(batch_.data(), std::min(partition_end_ - position_, kBatchRecords));
  if (order_ == Order::kKey) order_ties_until(position_ + batch.size());
  for (RecordView& record : batch) {
    record = load_record(entries_[position_++].stored_record(), partition_);
    if (position_ + kPrefetchDistance >= entries_.size()) continue;
    // The size of the record ahead is not known without the miss that this hides; its neighbour's is a fair guess.
    const char* const ahead = entries_[position_ + kPrefetchDistance].stored_record();
    const std::size_t reach = std::min<std::size_t>(record.size + 2, 2 * kCacheLineBytes);
    __builtin_prefetch(ahead, 0, 2);
    __builtin_prefetch(ahead + reach / 2, 0, 2);
    __builtin_prefetch(ahead + reach, 0, 2);
  }
  return batch;
}

void SortedRecords::start_partition() {
  const std::span<SortEntry> rest = entries_.subspan(position_);
  const std::uint64_t partition = rest.front().prefix;
  const std::span<SortEntry> part(rest.begin(), std::ranges::upper_bound(rest, partition, {}, &SortEntry::prefix));
  partition_ = static_cast<std::uint32_t>(partition);
  partition_end_ += part.size();
  if (order_ != Order::kKey) return;
  depth_ = load_prefixes(part);
  sort_by_prefix(part, spare());
}

void SortedRecords::order_ties_until(std::size_t end) {
  if (end <= ordered_end_) return;
  while (end < partition_end_ && entries_[end].prefix == entries_[end - 1].prefix) ++end;
  order_ties(entries_.subspan(ordered_end_, end - ordered_end_), spare(), depth_);
  ordered_end_ = end;
}

}  // namespace faro::detail
