#pragma once

#include <array>
#include <string>

#include "faro/record.hpp"
#include "tables/joining.hpp"

namespace faro::tool {

/// The headers, joined as two records are. An empty input has none. A name that has come before gets `_2`, or the
/// lowest such number that no other column has.
[[nodiscard]] std::string joined_header(const JoinPlan& plan, const std::array<Columns, 2>& columns);

}  // namespace faro::tool
