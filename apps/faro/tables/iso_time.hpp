#pragma once

#include <optional>
#include <string_view>

#include "tables/buffer.hpp"
#include "tables/decimal.hpp"

namespace faro::tool {

/// A month, a date, a time of day, or a date with a time, as ISO 8601 writes them: `2024-03`, `2024-03-01`, `09:30`,
/// `2024-03-01T09:30:00.25+02:00`. A space may stand for the `T`. A time without a zone is compared as if in UTC.
struct IsoTime {
  /// The instant, and below it how that was spelt. So their order is that of the times, and ties fall alike always.
  Uint128 bits = 0;

  /// Empty unless the whole of `text` is one.
  [[nodiscard]] static std::optional<IsoTime> parse(std::string_view text);

  [[nodiscard]] bool has_date() const;
  /// The text that was parsed.
  void print(Buffer& out) const;
};

}  // namespace faro::tool
