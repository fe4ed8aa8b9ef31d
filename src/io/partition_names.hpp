// Directories that are named COLUMN=VALUE, as Hive and Spark lay a table out.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace faro::detail {

/// One name, which is visible and holds no `/`, whatever the column and the value. An empty `value` is a null. Throws
/// Error if the name would be too long.
[[nodiscard]] std::string partition_name(std::string_view column, std::optional<std::string_view> value);

/// A directory's name, taken apart. It is a view of that.
struct PartitionName {
  std::string_view escaped_column;
  std::string_view escaped_value;

  /// Empty if the name is not of this kind.
  [[nodiscard]] static std::optional<PartitionName> parse(std::string_view name);

  [[nodiscard]] std::string column() const;
  /// Empty for a null.
  [[nodiscard]] std::optional<std::string> value() const;
};

}  // namespace faro::detail
