#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "cli/format_options.hpp"
#include "ordering/record_order.hpp"

namespace faro::tool {

/// GNU sort's options that decide an order, and keys by name.
class OrderOptions {
 public:
  /// `Columns::resolve` of the records to be ordered. It is called only for a key of the form FIELD[:FLAGS].
  using Resolve = std::function<Field(const Field&)>;

  /// They change this object, which must outlive them.
  [[nodiscard]] Options options();
  /// As `-k`, for a command that has its own option for that.
  void add_key(std::string_view text) { keys_.emplace_back(text); }

  [[nodiscard]] bool has_keys() const { return !keys_.empty(); }
  [[nodiscard]] bool is_unique() const { return unique_; }

  /// For records that are read as `format`, which `format_options` gave. Where positions count fields and no `-t` was
  /// given, `default_separator` splits them, or else blanks do. Throws Error.
  [[nodiscard]] RecordOrder record_order(const FormatOptions& format_options, const Format& format,
                                         const Resolve& resolve, std::optional<char> default_separator = {}) const;

 private:
  /// A key's own flags replace the global ones. Throws Error if the result contradicts itself.
  [[nodiscard]] KeyFlags flags_for(const KeyFlags& own) const;
  [[nodiscard]] RecordOrder::Key key_for(std::string_view text, const FormatOptions& format_options, Format::Kind kind,
                                         const Resolve& resolve) const;
  void choose_ordering(std::string_view word);

  std::vector<std::string> keys_;
  KeyFlags global_;
  bool stable_ = false;
  bool unique_ = false;
};

}  // namespace faro::tool
