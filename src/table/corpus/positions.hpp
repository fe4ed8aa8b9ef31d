#pragma once

#include "table/plan/plan.hpp"

namespace faro::detail {

/// The rows, with a last column of positions as Pick takes them. They are put in an order if they have none, and stored
/// unless they come straight from a scan. So each use of the result has the same rows at the same positions.
[[nodiscard]] Plan with_positions(const Plan& rows);

}  // namespace faro::detail
