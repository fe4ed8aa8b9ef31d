#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faro::tool {

/// One `--agg OP[:F[,F]]`.
struct Aggregate {
  enum class Operation { kCount, kSum, kMin, kMax, kMean, kFirst, kLast, kDistinct, kMedian, kCollect };

  Operation operation = Operation::kCount;
  /// Only `count` can do without.
  std::optional<std::string> field;

  /// Throws Error.
  [[nodiscard]] static Aggregate parse(std::string_view text);

  [[nodiscard]] std::string_view operation_name() const;
  [[nodiscard]] bool reads_numbers() const {
    return (operation >= Operation::kSum && operation <= Operation::kMean) || operation == Operation::kMedian;
  }
};

}  // namespace faro::tool
