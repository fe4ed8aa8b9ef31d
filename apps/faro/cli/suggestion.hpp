#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faro::tool {

/// " (did you mean NAME?)" for the name that `word` is most likely a slip for, or nothing if none is close.
[[nodiscard]] std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace faro::tool
