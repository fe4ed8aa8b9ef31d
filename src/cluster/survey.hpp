#pragma once

#include "base/config.hpp"
#include "base/log.hpp"
#include "cluster/cluster.hpp"
#include "cluster/coordinator.hpp"
#include "net/endpoint.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {

/// Collective. Fails on every rank, naming the setting, if one that they must share differs.
void require_same_settings(Coordinator& coordinator, const Config& config);

/// What this rank's allocation gives it. `owns_process` is as in RuntimeOptions.
[[nodiscard]] RankFacts survey_rank(const Config& config, const Scratch& scratch, bool owns_process);

/// Collective. The driver divides each host's means among its ranks, measures the link between hosts, and warns of what
/// is amiss.
[[nodiscard]] Cluster survey_cluster(Endpoint& endpoint, Coordinator& coordinator, const Log& log,
                                     const RankFacts& own);

}  // namespace faro::detail
