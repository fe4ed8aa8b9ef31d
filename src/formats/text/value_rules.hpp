#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace faro::detail {

/// How an input spells its numbers and its missing values. Threads may share it.
struct ValueRules {
  bool has_decimal_comma = false;
  /// From `--null`.
  std::vector<std::string> nulls = {};

  /// Whether `--null` gave this text. It is then missing wherever it stands.
  [[nodiscard]] bool is_null(std::string_view text) const { return std::ranges::find(nulls, text) != nulls.end(); }

  /// Whether a field that should hold a number holds none: it is blank, is_null(), or a usual marker, such as `NA`.
  [[nodiscard]] bool is_missing_number(std::string_view text) const;

  /// `text` as it would be written with a decimal point. A point in it becomes a comma, since it is no decimal mark.
  /// A view of `text`, or of `room`.
  [[nodiscard]] std::string_view with_point(std::string_view text, std::string& room) const {
    return has_decimal_comma ? swap_marks(text, room) : text;
  }

 private:
  [[nodiscard]] static std::string_view swap_marks(std::string_view text, std::string& room);
};

/// For a JSON value as it is written. Python writes NaN for a missing value.
[[nodiscard]] inline bool is_json_null(std::string_view json) { return json == "null" || json == "NaN"; }

}  // namespace faro::detail
