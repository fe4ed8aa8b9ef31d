#pragma once

#include <optional>
#include <string_view>

#include "cli/value_rules.hpp"
#include "faro/field.hpp"
#include "faro/key.hpp"
#include "ordering/key_flags.hpp"

namespace faro::tool {

/// The parts of a decimal number, as it is written.
struct NumberText {
  /// Infinity is read as ten to this power, which no other number reaches.
  static constexpr int kInfiniteExponent = 2'100'000'000;

  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int exponent = 0;
};

/// Empty unless the whole field, without spaces around it, is a decimal number, `inf` or `Infinity`.
[[nodiscard]] std::optional<NumberText> read_number(std::string_view field);

/// Throws NotANumber.
[[noreturn]] void refuse_number(const Field& field, std::string_view text, const ValueRules& rules);

/// Whether a whole field is a number of the kind that `flags` name. Spaces around it do not count.
[[nodiscard]] bool is_number(std::string_view field, const KeyFlags& flags);

/// Adds such a field, or an empty one, which is lowest. Unlike `sort -n`, it reads a plus sign and an exponent,
/// exactly.
void add_strict_number_key(std::string_view field, const KeyFlags& flags, KeyWriter& key);

}  // namespace faro::tool
