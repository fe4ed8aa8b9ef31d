// Spark's index format: for R partitions, R + 1 big-endian 64-bit offsets from 0, and nothing else.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/ids.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

void write_index(File& index, std::span<const std::uint64_t> partition_bytes);

/// Each partition's size. Throws CorruptData unless the offsets rise from 0.
[[nodiscard]] std::vector<std::uint64_t> read_index(File& index);

/// Fills `offsets`, from that of partition `first` on. Throws CorruptData unless they rise.
void read_offsets(File& index, std::size_t first, std::span<std::uint64_t> offsets);

}  // namespace faro::detail
