// What a file is, by its first bytes or by its name.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "faro/format.hpp"

namespace faro::detail {

enum class InputCodec { kNone, kGzip, kZstd, kXz, kBzip2, kLz4 };

/// Enough of a file's start to tell its codec, and whether it is BGZF.
constexpr std::size_t kMagicBytes = 18;

[[nodiscard]] InputCodec codec_shown_by(std::string_view start);
[[nodiscard]] bool is_bgzf(std::string_view start);

/// Fixed-width records may start with any bytes, so only their file's name can say that it is compressed.
[[nodiscard]] InputCodec codec_of(const Format& format, std::string_view path, std::string_view start);

/// In lower case, with its dot. May be empty.
[[nodiscard]] std::string extension_of(std::string_view path);
[[nodiscard]] std::string_view without_compression_suffix(std::string_view path);

/// Throws Error, naming the file and what it is, if `start`, once decompressed, shows that it is not in `format`.
void require_readable(const Format& format, std::string_view start, std::string_view name);

}  // namespace faro::detail
