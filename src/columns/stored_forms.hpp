// Between the values of columns and the forms that Parquet and Arrow store them in.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "columns/arena.hpp"

namespace faro::detail {

using Uuid = std::array<char, 16>;

/// `bytes` has the size of a Uuid.
[[nodiscard]] std::string_view print_uuid(std::string_view bytes, Arena& arena);
/// Empty unless `text` is as print_uuid() writes it.
[[nodiscard]] std::optional<Uuid> parse_uuid(std::string_view text);

[[nodiscard]] bool is_utf8(std::string_view text);

[[nodiscard]] double half_to_double(std::uint16_t bits);
/// It rounds to the nearest, and throws Error for a value that is too large.
[[nodiscard]] std::uint16_t double_to_half(double value);

}  // namespace faro::detail
