#pragma once

#include <functional>
#include <span>
#include <vector>

#include "store/segment.hpp"
#include "store/segment_writer.hpp"

namespace faro::detail {

/// Writes the blocks of two or more `segments` as one segment: for each partition a directory, and then its blocks in
/// map order. Frames are copied as they are.
///
/// `read_ahead` is divided among the segments, and may be empty if they are in memory. `check` is called now and then,
/// and may throw.
[[nodiscard]] std::vector<StagedFile> merge_segments(std::span<const SegmentPtr> segments, int partitions,
                                                     SegmentWriter writer, std::span<char> read_ahead,
                                                     const std::function<void()>& check);

}  // namespace faro::detail
