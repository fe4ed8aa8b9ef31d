#pragma once

#include "formats/ordering/filtered_text.hpp"
#include "formats/ordering/key_bytes.hpp"

namespace faro::detail {

/// Adds `text` in the order of `sort -V`.
void add_version_key(FilteredText text, KeyBytes key);

}  // namespace faro::detail
