#pragma once

#include <optional>
#include <string_view>

#include "faro/field.hpp"
#include "faro/key.hpp"
#include "formats/ordering/key_flags.hpp"
#include "formats/text/value_rules.hpp"

namespace faro::detail {

/// Throws BadValue.
[[noreturn]] void refuse_number(const Field& field, std::string_view text, const ValueRules& rules);

/// Whether a whole field is a number of the kind that `flags` name. Spaces around it do not count.
[[nodiscard]] bool is_number(std::string_view field, const KeyFlags& flags);

/// Adds such a field, or an empty one, which is lowest. Unlike `sort -n`, it reads a plus sign and an exponent,
/// exactly.
void add_strict_number_key(std::string_view field, const KeyFlags& flags, KeyWriter& key);

}  // namespace faro::detail
