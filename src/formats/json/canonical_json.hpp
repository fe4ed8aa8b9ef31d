// One spelling for each JSON value: no white space, members in order of name, the fewest escapes, and numbers without
// needless zeros. Keys are placed by these bytes, so they never change. Both functions take checked values.
#pragma once

#include <string>
#include <string_view>

namespace faro::detail {

/// A quick test. It is true for most strings and integers, and never for a value that would change.
[[nodiscard]] bool is_plainly_canonical(std::string_view value);

/// Throws BadRecord for a value whose spelling would take much more memory than the value does.
void append_canonical_json(std::string_view value, std::string& out);

}  // namespace faro::detail
