#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "formats/ordering/record_order.hpp"
#include "jobs/table_jobs.hpp"

namespace faro::tool {

using detail::KeyFlags;
using detail::RecordOrder;

/// GNU sort's options that decide an order, and keys by name.
class OrderOptions {
 public:
  /// They change this object, which must outlive them.
  [[nodiscard]] Options options();
  /// As `-k`, for a command that has its own option for that.
  void add_key(std::string_view text) { keys_.emplace_back(text); }

  [[nodiscard]] bool has_keys() const { return !keys_.empty(); }
  [[nodiscard]] bool is_unique() const { return unique_; }

  /// Those that keys of the form FIELD[:FLAGS] give, or would in a format that has names.
  [[nodiscard]] std::vector<std::string> fields() const;

  /// Collective. Where positions count fields and neither `-t` nor `-W` was given, `default_separator` splits them, or
  /// else blanks do. Throws Error.
  [[nodiscard]] RecordOrder record_order(Input& input, std::optional<char> default_separator = {}) const;
  /// For Parquet. Without keys, it has every column.
  [[nodiscard]] detail::TableOrder table_order() const;

 private:
  /// A key's own flags replace the global ones. Throws Error if the result contradicts itself.
  [[nodiscard]] KeyFlags flags_for(const KeyFlags& own) const;
  [[nodiscard]] RecordOrder::Key key_for(std::string_view text, Input& input) const;
  void choose_ordering(std::string_view word);

  std::vector<std::string> keys_;
  KeyFlags global_;
  bool stable_ = false;
  bool unique_ = false;
};

}  // namespace faro::tool
