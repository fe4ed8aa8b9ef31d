#pragma once

#include <span>

#include "store/chunk.hpp"
#include "store/map_output_store.hpp"

namespace faro::detail {

/// Fills `into` with as many of the blocks as fit, and returns its size. The blocks of a segment that cannot be read
/// are left out, and the chunk says why. Whole partitions take one read for each segment.
[[nodiscard]] std::size_t write_chunk(const MapOutputStore& store, const ChunkRequest& request, std::span<char> into);

}  // namespace faro::detail
