#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace faro::tool {

constexpr std::string_view kPurpose =
    "faro sorts, groups, joins and shuffles data larger than memory, on one machine or with MPI on many.";
constexpr std::string_view kUsage = "[mpirun -np N] faro COMMAND [OPTION]... [INPUT]...";
constexpr std::string_view kStatuses =
    "The exit status is 0 for success, 1 if a check found a difference, and 2 for an error.";

/// As "-o, --output PATH".
[[nodiscard]] std::string synopsis(const Option& option);

[[nodiscard]] std::string overview(std::span<const CommandSpec> commands);
[[nodiscard]] std::string command_help(const CommandSpec& command, const Options& options);

}  // namespace faro::tool
