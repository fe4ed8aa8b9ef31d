#pragma once

#include <string_view>

#include "faro/key.hpp"
#include "ordering/key_flags.hpp"

namespace faro::tool {

/// Whether a whole field is a number of the kind that `flags` name, or is empty. Spaces around it do not count.
[[nodiscard]] bool is_number_or_empty(std::string_view field, const KeyFlags& flags);

/// Adds such a field. An empty one is lowest. Unlike `sort -n`, it reads a plus sign and an exponent, exactly.
void add_strict_number_key(std::string_view field, const KeyFlags& flags, KeyWriter& key);

}  // namespace faro::tool
