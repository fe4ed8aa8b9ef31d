// Plans that only move rows.
#pragma once

#include "table/plan/plan.hpp"

namespace faro::detail {

/// The rows in a random order, which depends only on the seed and on `position`. That differs for each row.
[[nodiscard]] Plan make_shuffled(const Plan& rows, const Expr& position, std::uint64_t seed);

/// The rows in so many partitions, by the hash of the bytes `key`. Without one, they are dealt in turn.
[[nodiscard]] Plan make_partitioned(const Plan& rows, const Expr& key, int parts, SortKeys order);

}  // namespace faro::detail
