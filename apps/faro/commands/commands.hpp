#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace faro::tool {

[[nodiscard]] CommandSpec sql_command();
[[nodiscard]] CommandSpec sort_command();
[[nodiscard]] CommandSpec wordcount_command();
[[nodiscard]] CommandSpec group_command();
[[nodiscard]] CommandSpec join_command();
[[nodiscard]] CommandSpec distinct_command();
[[nodiscard]] CommandSpec dedup_command();
[[nodiscard]] CommandSpec decontaminate_command();
[[nodiscard]] CommandSpec shuffle_command();
[[nodiscard]] CommandSpec partition_command();
[[nodiscard]] CommandSpec stream_command();
[[nodiscard]] CommandSpec check_command();
[[nodiscard]] CommandSpec gen_command();
[[nodiscard]] CommandSpec inspect_command();
[[nodiscard]] CommandSpec bench_command();
[[nodiscard]] CommandSpec report_command();
[[nodiscard]] CommandSpec settings_command();

/// In the order that help lists them.
[[nodiscard]] std::vector<CommandSpec> all_commands();

/// The whole tool: runs the command that `arguments` name, and returns the exit status.
[[nodiscard]] int run_tool(std::vector<std::string> arguments);

}  // namespace faro::tool
