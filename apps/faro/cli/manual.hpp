#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace faro::tool {

/// faro(1), in roff.
[[nodiscard]] std::string man_page(std::span<const CommandSpec> commands);
[[nodiscard]] std::string bash_completion(std::span<const CommandSpec> commands);

}  // namespace faro::tool
