// The two ways to compute a line for each group.
#pragma once

#include <memory>

#include "cli/bad_records.hpp"
#include "faro/dataset.hpp"
#include "tables/group_plan.hpp"

namespace faro::tool {

/// Whether every column comes from a fold, and their state is small.
[[nodiscard]] bool can_group_by_hash(const GroupPlan& plan);

/// Updates each group's state in a hash table, on both sides of the shuffle.
[[nodiscard]] Lines group_by_hash(const Dataset<Record>& records, const std::shared_ptr<const GroupPlan>& plan,
                                  BadRecords bad_records);

/// Sorts each group's values by column, and streams them, so a group may be larger than memory.
[[nodiscard]] Lines group_by_sort(const Dataset<Record>& records, const std::shared_ptr<const GroupPlan>& plan,
                                  BadRecords bad_records);

}  // namespace faro::tool
