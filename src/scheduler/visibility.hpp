#pragma once

#include <string>
#include <vector>

#include "scheduler/runtime.hpp"

namespace faro::detail {

/// Something that the driver sees, and that a task on any host may need.
struct SharedPath {
  std::string path;
  /// For the message: "the input data.txt".
  std::string description;
};

/// Collective, inside an action. Throws if a host lacks one of `paths`, so that the job ends before its work, and not
/// in whichever task first goes there.
void require_on_every_host(Runtime& runtime, const std::vector<SharedPath>& paths);

}  // namespace faro::detail
