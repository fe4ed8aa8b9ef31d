#pragma once

#include <string_view>

#include "formats/ordering/key_bytes.hpp"

namespace faro::detail {

/// Adds the long double that `text` starts with, as `sort -g` reads it. Text with no number is lowest, then NaNs.
void add_float_key(std::string_view text, KeyBytes key);

/// Whether all of `text` is such a number.
[[nodiscard]] bool is_float(std::string_view text);

}  // namespace faro::detail
