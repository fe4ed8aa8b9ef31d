// What the name of an output says about its format.
#pragma once

#include <string>
#include <string_view>

#include "faro/format.hpp"
#include "faro/options.hpp"

namespace faro::detail {

constexpr std::string_view kParquetExtension = ".parquet";

[[nodiscard]] bool is_named_for_parquet(std::string_view path);

/// What parts of this format end in. Empty for a format that has no usual ending.
[[nodiscard]] std::string extension_for(Format::Kind kind);

/// The compression that one file's name asks for, in any case. Never kByName.
[[nodiscard]] Compression compression_for_name(std::string_view path);

/// Throws Error if `path` or `options.extension` names a format that faro does not write, or if the two disagree about
/// CSV and JSON.
void require_writable_name(const std::string& path, const WriteOptions& options);

}  // namespace faro::detail
