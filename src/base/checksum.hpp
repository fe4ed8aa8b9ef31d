#pragma once

#include <cstdint>
#include <string_view>

namespace faro::detail {

/// XXH3 of `head` followed by `tail`, with the widest vectors that this processor has.
[[nodiscard]] std::uint64_t checksum(std::uint64_t seed, std::string_view head, std::string_view tail = {});

}  // namespace faro::detail
