#pragma once

#include <memory>
#include <vector>

#include "net/transport.hpp"

namespace faro::detail {

/// Ranks that are threads of this process. One rank is what a run without a launcher uses, so that it never starts
/// MPI; tests use more.
[[nodiscard]] std::vector<std::unique_ptr<Transport>> make_local_transports(int ranks);

}  // namespace faro::detail
