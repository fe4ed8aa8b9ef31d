#include "sort/key_run_streams.hpp"

#include <algorithm>

namespace faro::detail {

RecordBatch CombiningStream::next() {
  combined_.clear();
  for (const RecordView* current = nullptr; !cursor_.done(); cursor_.advance()) {
    const RecordView& record = cursor_.record();
    if (current != nullptr && same_key(current->key(), record.key())) {
      aggregator_.merge_combiners(const_cast<char*>(current->value().data()), record.value().data());
    } else if (current = combined_.try_add(record); current == nullptr) {
      break;
    }
  }
  return combined_.batch();
}

RecordBatch FirstOfKeyStream::next() {
  const auto same = [](const RecordView& left, const RecordView& right) { return same_key(left.key(), right.key()); };
  for (RecordBatch batch = sorted_->next(); !batch.empty(); batch = sorted_->next()) {
    batch = {batch.begin(), std::unique(batch.begin(), batch.end(), same)};
    if (!last_key_.batch().empty() && same(last_key_.batch().front(), batch.front())) batch = batch.subspan(1);
    if (batch.empty()) continue;
    last_key_.clear();
    const std::uint32_t key_size = batch.back().key_size;
    static_cast<void>(last_key_.try_add({batch.back().data, key_size, key_size, key_size, 0}));
    return batch;
  }
  return {};
}

}  // namespace faro::detail
