// The two kinds of result that a join has.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "cli/bad_records.hpp"
#include "faro/dataset.hpp"
#include "tables/join_side.hpp"
#include "tables/lines.hpp"

namespace faro::tool {

/// Threads may share it.
struct JoinPlan {
  std::array<JoinSide, 2> sides;
  /// For each side, whether its records without a match are in the result.
  std::array<bool, 2> keeps_unmatched{};
  /// For an empty field of the key.
  std::string fill;
  LineStyle style;
  BadRecords bad_records;
  bool missing_keys_are_unequal = false;

  /// As SQL's NULL, a key of which any field is missing.
  [[nodiscard]] bool matches_nothing(std::string_view key) const {
    return missing_keys_are_unequal && sides[0].key().count_missing(key) != 0;
  }
};

using JoinInputs = std::array<Dataset<Record>, 2>;

/// A line for each pair of records that match, and for the unmatched records that are kept.
[[nodiscard]] Lines joined_lines(const JoinInputs& inputs, const std::shared_ptr<const JoinPlan>& plan);

/// The unmatched records that are kept, as they are. If no side keeps those, the first side's records that match.
[[nodiscard]] Lines selected_lines(const JoinInputs& inputs, const std::shared_ptr<const JoinPlan>& plan);

}  // namespace faro::tool
