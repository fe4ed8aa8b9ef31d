// RFC 4180. A quote opens a quoted field only at the field's start, and anywhere else outside quotes it is text.
#pragma once

#include <cstddef>
#include <string_view>

#include "faro/format.hpp"

namespace faro::detail {

/// The offset of the quote that closes a field, where `from` is inside it. npos if there is none.
[[nodiscard]] std::size_t find_closing_quote(std::string_view text, std::size_t from);

/// Whether a line ends inside quotes. It starts either inside quotes or at the start of a record, so these two states
/// are all that one line passes to the next.
[[nodiscard]] bool ends_in_quotes(const Format& format, std::string_view line, bool starts_in_quotes);

/// Copies what is between a field's quotes, with each doubled quote made single. Returns the end of the copy.
char* copy_unquoted(std::string_view inside, char* into);

}  // namespace faro::detail
