#pragma once

#include <string_view>

#include "faro/key.hpp"
#include "formats/ordering/key_flags.hpp"

namespace faro::detail {

/// The units of `sort -h`, from the least.
constexpr std::string_view kUnitLetters = "KMGTPEZY";

/// Adds `text` so that keys order as GNU sort orders texts under `flags`.
void add_text_key(std::string_view text, const KeyFlags& flags, KeyWriter& key);

}  // namespace faro::detail
