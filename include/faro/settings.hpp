#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace faro {

/// The engine's settings, by the names that `faro settings` lists. All but those of a rank's own resources, such as
/// `memory`, must be the same on every rank.
class Settings {
 public:
  struct Description {
    std::string_view name;
    std::string_view default_value;
    std::string_view meaning;
    std::string_view spark_name;  ///< Empty where Spark has no such setting.
  };

  /// Throws Error for an unknown name or a bad value. A later value replaces an earlier one, except that each
  /// `scratch` adds a directory.
  Settings& set(std::string_view name, std::string_view value) &;
  Settings set(std::string_view name, std::string_view value) && { return std::move(set(name, value)); }

  /// The same, from `NAME=VALUE`.
  Settings& set(std::string_view assignment) &;
  Settings set(std::string_view assignment) && { return std::move(set(assignment)); }

  /// What was set, in order.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& assignments() const { return assignments_; }

  [[nodiscard]] static std::vector<Description> describe();

 private:
  std::vector<std::pair<std::string, std::string>> assignments_;
};

/// Reads a size as settings spell it: "4096", "64K", "1.5G", "2GiB". Units are powers of 1024. Throws Error.
[[nodiscard]] std::uint64_t parse_size(std::string_view text);

}  // namespace faro
