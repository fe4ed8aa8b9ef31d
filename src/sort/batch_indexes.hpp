#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "faro/detail/records.hpp"

namespace faro::detail {

/// Some of a batch's records, chosen without a branch.
class BatchIndexes {
 public:
  void add_if(bool is_added, std::size_t index) {
    indexes_[count_] = static_cast<std::uint16_t>(index);
    count_ += static_cast<std::size_t>(is_added);
  }

  [[nodiscard]] std::span<const std::uint16_t> all() const { return {indexes_.data(), count_}; }

 private:
  std::array<std::uint16_t, kBatchRecords> indexes_{};
  std::size_t count_ = 0;
};

}  // namespace faro::detail
