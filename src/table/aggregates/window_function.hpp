#pragma once

#include <limits>

#include "table/aggregates/aggregate_function.hpp"

namespace faro::detail {

/// The rows of its partition that a window function sees.
struct Frame {
  static constexpr std::int64_t kUnbounded = std::numeric_limits<std::int64_t>::max() / 4;

  /// The first and the last row, counted from the current one.
  std::int64_t start = -kUnbounded;
  std::int64_t end = 0;
  /// RANGE: a bound of 0 takes in the current row's peers.
  bool includes_peers = true;
};

/// A bound window function.
struct WindowCall {
  enum class Kind {
    kRowNumber,
    kRank,
    kDenseRank,
    kPercentRank,
    kCumeDist,
    kNtile,
    /// The value `number` rows into the frame, counted from 0, or back from -1.
    kValue,
    kFold,
    kMin,
    kMax,
  };

  Kind kind = Kind::kRowNumber;
  /// The column that it makes.
  Expr result;
  Frame frame = {};
  Expr argument = nullptr;
  /// For kValue where the frame has no such row. It is computed for the current row.
  Expr fallback = nullptr;
  std::int64_t number = 0;
  FoldPtr fold = nullptr;

  /// Whether it needs no row but the current one and the one before.
  [[nodiscard]] bool streams() const { return kind <= Kind::kDenseRank; }
  [[nodiscard]] Exprs inputs() const;
};

/// Those that are no aggregates.
[[nodiscard]] const std::vector<std::string>& window_function_names();
/// Throws Error.
[[nodiscard]] WindowCall bind_window_function(const AggregateRequest& request, const Frame& frame);

}  // namespace faro::detail
