#pragma once

#include <set>
#include <string>

#include "base/ascii.hpp"

namespace faro::detail {

/// The names that a query mentions, so that no other column of a text input need be looked at.
struct UsedNames {
  bool are_all = true;
  /// In lower case.
  std::set<std::string, std::less<>> names = {};

  [[nodiscard]] bool operator()(std::string_view name) const {
    return are_all || names.contains(in_lower_case(trimmed(name)));
  }
};

}  // namespace faro::detail
