#include "table/operators/fold_aggregator.hpp"

namespace faro::detail {

std::size_t FoldAggregator::add(FoldPtr fold) {
  parts_.push_back({std::move(fold), size_});
  return std::exchange(size_, size_ + parts_.back().fold->state_size());
}

void FoldAggregator::create_combiner(char* combiner, std::string_view value) const {
  std::memset(combiner, 0, size_);
  merge_value(combiner, value);
}

void FoldAggregator::merge_value(char* combiner, std::string_view value) const {
  const char* cursor = value.data();
  for (const auto& [fold, offset] : parts_) {
    fold->update({&combiner, 1}, offset, &cursor);
    if (group_ && value.empty()) return;
  }
}

void FoldAggregator::merge_combiners(char* combiner, const char* other) const {
  for (const auto& [fold, offset] : parts_) fold->merge(combiner + offset, other + offset);
}

void FoldAggregator::merge_all(std::span<const Match> matches) const {
  std::array<char*, kBatchRecords> combiners;
  std::array<const char*, kBatchRecords> cursors;
  std::size_t count = 0;
  const auto update = [&] {
    for (const auto& [fold, offset] : parts_) fold->update({combiners.data(), count}, offset, cursors.data());
    count = 0;
  };
  for (const auto [combiner, record] : matches) {
    if (holds_combiner(*record)) {
      merge_combiners(combiner, record->value().data());
    } else if (group_ && record->value().empty()) {
      merge_value(combiner, {});
    } else {
      combiners[count] = combiner;
      cursors[count] = record->value().data();
      if (++count == combiners.size()) update();
    }
  }
  update();
}

void FoldAggregator::restore_routes(RecordBatch batch) const {
  if (!group_) return Aggregator::restore_routes(batch);
  for (RecordView& record : batch)
    record.route = static_cast<std::uint32_t>(group_->skip(0, group_->hashed_fields, record.data) - record.data);
}

}  // namespace faro::detail
