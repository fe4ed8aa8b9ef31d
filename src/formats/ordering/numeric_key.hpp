#pragma once

#include <string_view>

#include "faro/key.hpp"

namespace faro::detail {

/// Adds the number that `text` starts with, as `sort -n` reads it: blanks, a minus, digits, a point and digits, of
/// any length. Text with no such number is zero.
void add_numeric_key(std::string_view text, bool reverse, KeyWriter& key);

}  // namespace faro::detail
