// The values that aggregates take from a record, and the bytes that a number is shuffled as.
#pragma once

#include <optional>
#include <string_view>

#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/decimal.hpp"

namespace faro::tool {

// These throw BadRecord. An empty field and JSON's null are no value, and a blank field is no number.

[[nodiscard]] bool has_value(const Record& record, const Field& field, bool is_json);
[[nodiscard]] std::optional<Decimal> number_in(const Record& record, const Field& field, bool is_json);

/// A small whole number takes two bytes.
void pack_number(const std::optional<Decimal>& number, Buffer& out);
/// Takes what pack_number() wrote off the front of `bytes`.
[[nodiscard]] std::optional<Decimal> take_number(std::string_view& bytes);

}  // namespace faro::tool
