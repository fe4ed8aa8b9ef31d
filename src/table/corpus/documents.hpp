#pragma once

#include <string_view>

#include "faro/detail/bytes.hpp"
#include "table/plan/plan.hpp"

namespace faro::detail {

/// Some rows that have texts.
struct Documents {
  Plan plan;
  /// Each row's, as Pick takes them.
  Expr position;
  /// As words_of() gives it.
  Expr text;
};

/// Appends the values in some JSON that has been checked, without their escapes and the members' names.
void append_json_values(std::string_view json, ByteWriter& out);

/// A value as text. That of a list or a struct, such as a chat's messages, has its values in turn.
[[nodiscard]] Expr words_of(const Expr& value);

}  // namespace faro::detail
