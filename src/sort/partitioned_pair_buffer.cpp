#include "sort/partitioned_pair_buffer.hpp"

#include <algorithm>
#include <utility>

#include "storage/stored_record.hpp"

namespace faro::detail {

std::size_t PartitionedPairBuffer::insert(RecordBatch batch, const Growth& growth) {
  if (2 * (count_ + batch.size()) > entries_.as<SortEntry>().size() && !grow_entries(growth)) return 0;
  SortEntry* const entries = entries_.as<SortEntry>().data() + count_;
  std::size_t taken = 0;
  for (const RecordView& record : batch) {
    char* const stored = pages_.take(stored_size(record), growth);
    if (stored == nullptr) break;
    store_record(stored, record);
    if (sorts_one_partition_ && !loader_) loader_.emplace(load_record(stored).key(), 0);
    entries[taken++] = loader_ ? loader_->load(stored, record.key()) : SortEntry(record.route, stored);
  }
  count_ += taken;
  return taken;
}

std::unique_ptr<SortedRecords> PartitionedPairBuffer::take_sorted(Order order) {
  const auto take = [this](const auto& how) {
    return std::make_unique<SortedRecords>(std::exchange(pages_, {}), std::move(entries_), std::exchange(count_, 0),
                                           how);
  };
  const std::optional<PrefixLoader> loader = std::exchange(loader_, std::nullopt);
  return loader ? take(*loader) : take(order);
}

bool PartitionedPairBuffer::grow_entries(const Growth& growth) {
  if (count_ + kBatchRecords > kMostSortEntries) return false;
  Buffer larger = growth.allocate(std::max(2 * entries_.size(), 64 * kKiB));
  if (!larger) return false;
  std::copy_n(entries_.as<SortEntry>().data(), count_, larger.as<SortEntry>().data());
  entries_ = std::move(larger);
  return true;
}

}  // namespace faro::detail
