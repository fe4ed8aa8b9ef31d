#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace faro::detail {

/// A member or an element, as it is written. A member's name has its quotes, and an element's is empty.
struct JsonChild {
  std::string_view name;
  std::string_view value;
};

/// simdjson's buffers take up to six times the text. They are the thread's own, and come out of its reserve.
constexpr std::size_t kMostIndexedJsonBytes = 32 * kKiB;
constexpr std::size_t kMostJsonChildren = 2048;

/// Checks an object or an array with simdjson, and appends its children. False is no verdict: simdjson also turns down
/// what faro accepts, such as bytes that are not UTF-8, half a surrogate pair and 1e999, and has the limits above.
[[nodiscard]] bool index_json(std::string_view text, bool has_escapes, std::vector<JsonChild>& children);

}  // namespace faro::detail
