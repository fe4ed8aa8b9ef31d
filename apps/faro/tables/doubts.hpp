#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/format_options.hpp"
#include "faro/record.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {

/// A warning, if the input looks as if it had another separator, or a title in place of its header. A column's name
/// would fail to match then, but the number 1 finds a field in any file.
[[nodiscard]] std::optional<std::string> doubt_about(const std::vector<std::string>& paths, const TableKey& key,
                                                     const Columns& columns, const FormatOptions& options);

}  // namespace faro::tool
