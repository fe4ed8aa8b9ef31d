// Text as other systems save it, read as UTF-8 with LF.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "faro/format.hpp"
#include "formats/compression/decoder.hpp"

namespace faro::detail {

/// So much of a file's start decides how its lines end.
constexpr std::size_t kTextStartBytes = 64 * kKiB;

/// Whether decode_text() would change a file that starts so.
[[nodiscard]] bool needs_text_decoding(const Format& format, std::string_view start);

/// Where the format requires text: converts UTF-16 and UTF-32 that have a BOM, and then lines that end in CR.
[[nodiscard]] std::unique_ptr<ByteSource> decode_text(TaskMemory& memory, std::unique_ptr<DecoderInput> input,
                                                      const Format& format);

}  // namespace faro::detail
