#pragma once

#include <functional>

#include "io/output_source.hpp"
#include "io/output_target.hpp"

namespace faro::detail {

/// Collective. Throws Error if write_in_order() would refuse a result of this size.
void require_room_in_stream(Runtime& runtime, const FileTarget* file, std::uint64_t size_bytes);

/// Collective. Tasks on any rank compute and compress the partitions, which wait in `waiting` for their turn. The
/// driver, which alone has a `file`, appends them to it, and then calls `commit`. No byte is ever written twice.
/// Standard output that a launcher relays takes at most 64 MiB, and gets no byte of a larger result.
void write_in_order(const ShuffleFiles& waiting, const OutputSource& source, Compression compression, FileTarget* file,
                    const std::function<void()>& commit);

}  // namespace faro::detail
