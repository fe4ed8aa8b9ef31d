#pragma once

#include "report/metrics_json.hpp"

namespace faro::detail {

/// Chrome's trace format: a process for each rank, a complete event for each task, and a process for the stages.
void write_trace(const RunDocument& run, const TextSink& out);

}  // namespace faro::detail
