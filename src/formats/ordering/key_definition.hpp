#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "formats/ordering/key_flags.hpp"

namespace faro::detail {

/// One `-k` of GNU sort. Without a separator, a field is a run of blanks and the other bytes that follow it.
struct KeyDefinition {
  struct Bound {
    /// From 0.
    std::size_t field = 0;
    /// At the start, the bytes of the field to skip. At the end, those to keep, with 0 for all.
    std::size_t bytes = 0;
  };

  Bound start;
  std::optional<Bound> end;
  KeyFlags flags;

  /// Reads `F[.C][FLAGS][,F[.C][FLAGS]]`. Throws Error.
  [[nodiscard]] static KeyDefinition parse(std::string_view text);

  [[nodiscard]] std::string_view find_in(std::string_view line, std::optional<char> separator) const;
};

/// A `-k` of the form `FIELD[:FLAGS]`.
struct NamedKey {
  /// Part of the text that was parsed.
  std::string_view field;
  KeyFlags flags;

  /// Empty if `text` is meant as a KeyDefinition. Unless fields `have_names`, all is that has no colon. Throws Error.
  [[nodiscard]] static std::optional<NamedKey> parse(std::string_view text, bool have_names);
};

}  // namespace faro::detail
