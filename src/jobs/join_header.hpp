#pragma once

#include <array>
#include <string>

#include <deque>
#include "faro/record.hpp"

#include "jobs/join_side.hpp"

namespace faro::detail {

/// The headers, joined as two records are. An empty input has none. A name that has come before gets `_2`, or the
/// lowest such number that no other column has.
[[nodiscard]] std::string joined_header(const Format& format, const std::deque<JoinedInput>& sides,
                                        const std::vector<Columns>& columns);

}  // namespace faro::detail
