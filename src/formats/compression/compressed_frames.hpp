// A BGZF block or a zstd frame can be decoded on its own, and its headers say where the next one starts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sort/task_resources.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

/// Offsets after 0 where frames start, at least `spacing` apart. It reads only headers. The walk ends at the first
/// thing that is no such frame, which is left for the decoder to judge.
[[nodiscard]] std::vector<std::uint64_t> find_frame_starts(const TaskResources& task, File& file,
                                                           std::uint64_t spacing);

}  // namespace faro::detail
