#pragma once

#include <string_view>

namespace faro::detail {

/// How a key's text is compared.
struct KeyFlags {
  static constexpr std::string_view kLetters = "bdfghiMnrV";

  bool skips_blanks_at_start = false;
  bool skips_blanks_at_end = false;
  bool dictionary = false;
  bool folds_case = false;
  bool general_numeric = false;
  bool human_numeric = false;
  bool printable_only = false;
  bool month = false;
  bool numeric = false;
  bool reverse = false;
  bool version = false;

  /// Turns on the flag that sort spells as `letter`, where `b` is for both ends. False if there is none.
  bool set(char letter);

  /// Throws Error if two flags contradict each other.
  void check_compatible() const;

  [[nodiscard]] bool reads_number() const { return numeric || general_numeric || human_numeric; }
  [[nodiscard]] bool changes_bytes() const { return dictionary || folds_case || printable_only; }
  /// Whether the order is that of the bytes, or its reverse.
  [[nodiscard]] bool compares_bytes() const { return !(reads_number() || changes_bytes() || month || version); }

  friend bool operator==(const KeyFlags&, const KeyFlags&) = default;
};

}  // namespace faro::detail
