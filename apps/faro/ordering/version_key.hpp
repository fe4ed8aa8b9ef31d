#pragma once

#include "ordering/filtered_text.hpp"
#include "ordering/key_bytes.hpp"

namespace faro::tool {

/// Adds `text` in the order of `sort -V`.
void add_version_key(FilteredText text, KeyBytes key);

}  // namespace faro::tool
