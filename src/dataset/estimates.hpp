#pragma once

#include <cstdint>

namespace faro::detail {

/// What a record costs besides its bytes, wherever planning knows how many there are.
constexpr std::uint64_t kBytesPerRecord = 16;

}  // namespace faro::detail
