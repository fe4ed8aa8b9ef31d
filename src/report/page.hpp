#pragma once

#include <vector>

#include "report/metrics_json.hpp"

namespace faro::detail {

/// One HTML file that needs nothing else: the sources in page/, and the data that they draw. `benches` are the results
/// of `faro bench`.
void write_page(const std::vector<RunDocument>& runs, const std::vector<Json>& benches, const TextSink& out);

}  // namespace faro::detail
