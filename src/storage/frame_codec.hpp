#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "base/sizes.hpp"

namespace faro::detail {

/// Each thread keeps its zstd contexts and one frame's buffer on the heap. The budget allows it this much.
constexpr std::size_t kCodecBytesPerThread = 768 * kKiB;

/// Compresses at most kFrameBytes into the thread's buffer. Empty if that would save nothing.
[[nodiscard]] std::string_view compress_frame(std::string_view raw);

/// The two may overlap. Throws CorruptData unless `stored` fills `raw` exactly.
void decompress_frame(std::string_view stored, std::span<char> raw);

}  // namespace faro::detail
