#pragma once

#include <string>

namespace faro::tool {

/// Prints the columns and the row groups, and returns true, if `path` is a Parquet file. Throws Error if it is damaged.
bool inspect_parquet(const std::string& path);

}  // namespace faro::tool
