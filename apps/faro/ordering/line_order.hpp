#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "faro/key.hpp"
#include "ordering/key_definition.hpp"

namespace faro::tool {

/// GNU sort's order of lines, as a key that is built once for each line.
struct LineOrder {
  enum class LastResort { kNone, kAscending, kDescending };

  std::vector<KeyDefinition> keys;
  std::optional<char> separator;
  /// How lines whose keys tie are compared, as a whole.
  LastResort last_resort = LastResort::kAscending;

  void write_key(std::string_view line, KeyWriter& key) const;
};

}  // namespace faro::tool
