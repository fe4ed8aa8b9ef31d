#pragma once

#include <optional>
#include <string_view>

#include "faro/field.hpp"
#include "faro/key.hpp"
#include "ordering/key_flags.hpp"

namespace faro::tool {

/// The parts of a decimal number, as it is written.
struct NumberText {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int exponent = 0;
};

[[nodiscard]] bool is_blank_field(std::string_view field);

/// Empty unless the whole field, without spaces around it, is a decimal number.
[[nodiscard]] std::optional<NumberText> read_number(std::string_view field);

/// Throws BadRecord.
[[noreturn]] void refuse_number(const Field& field, std::string_view text);

/// Whether a whole field is a number of the kind that `flags` name, or is empty. Spaces around it do not count.
[[nodiscard]] bool is_number_or_empty(std::string_view field, const KeyFlags& flags);

/// Adds such a field. An empty one is lowest. Unlike `sort -n`, it reads a plus sign and an exponent, exactly.
void add_strict_number_key(std::string_view field, const KeyFlags& flags, KeyWriter& key);

}  // namespace faro::tool
