#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace faro::tool {

/// How a key's text is compared.
struct KeyFlags {
  bool skips_blanks_at_start = false;
  bool skips_blanks_at_end = false;
  bool numeric = false;
  bool reverse = false;

  friend bool operator==(const KeyFlags&, const KeyFlags&) = default;
};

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

/// A newline can be inside a record only where NUL ends it.
[[nodiscard]] inline bool is_blank(char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; }

}  // namespace faro::tool
