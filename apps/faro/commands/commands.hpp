#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace faro::tool {

[[nodiscard]] CommandSpec sort_command();
[[nodiscard]] CommandSpec wordcount_command();
[[nodiscard]] CommandSpec gen_command();
[[nodiscard]] CommandSpec inspect_command();
[[nodiscard]] CommandSpec settings_command();

/// The whole tool: runs the command that `arguments` name, and returns the exit status.
[[nodiscard]] int run_tool(std::vector<std::string> arguments);

}  // namespace faro::tool
