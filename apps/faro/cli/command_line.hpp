#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace faro::tool {

/// Applies the options among `arguments` as GNU tools do, and returns the operands. Flags may be bundled, options may
/// follow operands, and a long name may be cut short while it stays unambiguous.
[[nodiscard]] std::vector<std::string> apply_options(std::vector<std::string> arguments, const Options& options);

[[nodiscard]] std::uint64_t parse_number(std::string_view text, std::uint64_t least, std::uint64_t most);

/// As GNU sort reads -S: a bare number is in KiB, `b` is for bytes, and `%` for hundredths of this host's RAM.
[[nodiscard]] std::uint64_t parse_buffer_size(std::string_view text);

/// An option that another tool has, so that it is refused with a reason.
[[nodiscard]] Option refused_option(char letter, std::string_view name, std::string_view value_name,
                                    std::string_view reason);

/// One byte, or `\t`, or `\0`.
[[nodiscard]] char parse_separator(std::string_view text);

}  // namespace faro::tool
