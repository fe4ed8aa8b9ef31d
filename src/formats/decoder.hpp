#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "memory/task_memory.hpp"
#include "storage/byte_source.hpp"

namespace faro::detail {

constexpr std::size_t kMagicBytes = 4;

/// Whether a file that starts with `magic` is gzip or zstd.
[[nodiscard]] bool is_compressed(std::string_view magic);

/// Reads `file` from where it stands. Every gzip member and zstd frame is decoded, and anything else is passed on as
/// it is. Input that is damaged or cut short throws an Error that gives `name`.
[[nodiscard]] std::unique_ptr<ByteSource> open_decoded(TaskMemory& memory, std::unique_ptr<File> file,
                                                       std::string name);

}  // namespace faro::detail
