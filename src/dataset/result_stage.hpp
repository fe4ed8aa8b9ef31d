// Stages whose tasks give each rank a small result. They are collective, inside an action.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/ids.hpp"
#include "faro/detail/graph.hpp"

namespace faro::detail {

using Results = std::vector<std::string>;
using ResultTask = std::function<std::string(Task&, int partition)>;

/// Runs `body` on some partitions. The driver merges the results, which are in order, and every rank gets what it made.
Results run_result_stage(Engine& engine, const char* name, const Layout& layout, IdRange partitions,
                         const ResultTask& body, const std::function<Results(Results)>& merge = std::identity{},
                         bool runs_when_dry = false);

/// Runs `body` on the first partition, and then on more and more at once, until `is_enough` holds for a result. What
/// the tasks read is left out of the metrics. A dry run goes on through the first partition.
void run_in_waves(Engine& engine, const char* name, const Layout& layout, const ResultTask& body,
                  const std::function<bool(std::string)>& is_enough);

}  // namespace faro::detail
