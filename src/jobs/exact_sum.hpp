#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/unaligned.hpp"
#include "jobs/decimal.hpp"

namespace faro::detail {

/// A sum that is the same in whatever order and grouping its numbers are added. All zero bytes are an empty one.
///
/// The decimal places are cut into bins of 19, at fixed positions. Each bin adds up the digits that fall in it, and
/// never carries. The highest bin that any number reached is kept, and the two below: at least 39 places.
class ExactSum {
 public:
  void add(const Decimal& number);
  void add(std::int64_t number);
  void merge(const ExactSum& other);

  /// Empty if nothing was added, or infinities of both signs.
  [[nodiscard]] std::optional<Decimal> total() const;

 private:
  static constexpr std::uint32_t kBins = 3;

  void add_to_bin(std::uint32_t bin, Int128 amount);

  /// The highest first.
  std::array<Unaligned<Int128>, kBins> bins_;
  /// The number of the highest bin.
  Unaligned<std::uint32_t> top_;
};

}  // namespace faro::detail
