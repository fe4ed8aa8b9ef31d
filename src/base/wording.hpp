// Parts of messages.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faro::detail {

/// The start of a user's text, in quotes, with control characters spelt out.
[[nodiscard]] std::string excerpt(std::string_view text);

/// " (did you mean NAME?)" for the name that `word` is most likely a slip for, or nothing if none is close.
[[nodiscard]] std::string suggestion(std::string_view word, const std::vector<std::string>& names);

}  // namespace faro::detail
