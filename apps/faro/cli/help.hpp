#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace faro::tool {

[[nodiscard]] std::string overview(std::span<const CommandSpec> commands);
[[nodiscard]] std::string command_help(const CommandSpec& command, const Options& options);

}  // namespace faro::tool
