#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "memory/task_memory.hpp"
#include "storage/byte_source.hpp"

namespace faro::detail {

/// Every gzip member and zstd frame of `source` is decoded, and anything else is passed on as it is. Input that is
/// damaged or cut short throws an Error that gives `name` and a byte, counted from `offset`. `source` must outlive
/// the result.
[[nodiscard]] std::unique_ptr<ByteSource> open_decoded(TaskMemory& memory, ByteSource& source, std::string name,
                                                       std::uint64_t offset);

}  // namespace faro::detail
