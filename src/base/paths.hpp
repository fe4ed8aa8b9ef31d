#pragma once

#include <string>

namespace faro::detail {

/// Whether a file written at `target` would take the place of the one at `other`, which need not exist yet.
[[nodiscard]] bool would_replace(const std::string& target, const std::string& other);

}  // namespace faro::detail
