// Spark's index format: for R partitions, R + 1 big-endian 64-bit offsets from 0, and nothing else.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/ids.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

/// A range of a data file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& offset& size_bytes;
  }
};

void write_index(File& index, std::span<const std::uint64_t> partition_bytes);

/// Each partition's size. Throws CorruptData unless the offsets rise from 0.
[[nodiscard]] std::vector<std::uint64_t> read_index(File& index);

/// Adjacent partitions are one extent. Reads only the two offsets.
[[nodiscard]] Extent read_extent(File& index, IdRange partitions);

}  // namespace faro::detail
