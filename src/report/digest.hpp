#pragma once

#include <cstddef>

#include "report/metrics_json.hpp"

namespace faro::detail {

/// What the page needs of a run, in a size that does not depend on its tasks: the summary, each stage's `spread` of
/// sizes and times, and `spans` for the timeline. A span is one task, or if there would be more than `most_spans`,
/// those of a stage that started on one rank at about one time.
[[nodiscard]] Json digest(const RunDocument& run, std::size_t most_spans);

}  // namespace faro::detail
