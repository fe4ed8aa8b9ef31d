// RFC 4180. A quote opens a quoted field only at the field's start, and anywhere else outside quotes it is text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "faro/format.hpp"

namespace faro::detail {

/// The offset of the quote that closes a field, where `from` is inside it. npos if there is none.
[[nodiscard]] std::size_t find_closing_quote(const Format& format, std::string_view text, std::size_t from);

/// Whether a line ends inside quotes. It starts either inside quotes or at the start of a record, so these two states
/// are all that one line passes to the next.
[[nodiscard]] bool ends_in_quotes(const Format& format, std::string_view line, bool starts_in_quotes);

/// Copies what is between a field's quotes, without its escapes. Returns the end of the copy.
char* copy_unquoted(const Format& format, std::string_view inside, char* into);

/// The one common separator that `header` has outside quotes, or else `usual`.
[[nodiscard]] char detect_separator(std::string_view header, char usual);

/// For a message about malformed text: the option that would read its quotes, after "; ". May be empty.
[[nodiscard]] std::string_view escape_hint(const Format& format, std::string_view text);

}  // namespace faro::detail
