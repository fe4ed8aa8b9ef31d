#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "faro/detail/records.hpp"

namespace faro::detail {

/// Divides a batch, without a branch, into the records whose combiner has been found and the others.
class BatchMatches {
 public:
  /// For each record of `batch`, `look_up(index, combiner)` sets where its combiner would be, and says if it is there.
  template <class LookUp>
  BatchMatches(RecordBatch batch, const LookUp& look_up) {
    std::size_t found = 0;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      char* combiner = nullptr;
      const bool is_found = look_up(index, combiner);
      found_[found] = {combiner, &batch[index]};
      others_[index - found] = static_cast<std::uint16_t>(index);
      found += static_cast<std::size_t>(is_found);
    }
    found_count_ = found;
    other_count_ = batch.size() - found;
  }

  [[nodiscard]] std::span<const Aggregator::Match> found() const { return {found_.data(), found_count_}; }
  /// Their indexes in the batch.
  [[nodiscard]] std::span<const std::uint16_t> others() const { return {others_.data(), other_count_}; }

 private:
  std::array<Aggregator::Match, kBatchRecords> found_;
  std::array<std::uint16_t, kBatchRecords> others_;
  std::size_t found_count_;
  std::size_t other_count_;
};

}  // namespace faro::detail
