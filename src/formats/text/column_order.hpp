#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/field_parser.hpp"
#include "formats/text/schema.hpp"

namespace faro::detail {

/// For each of the `wanted` columns, its number among those `found`. Columns of one name keep their order. Empty unless
/// the two have the same names.
[[nodiscard]] std::optional<std::vector<std::uint32_t>> match_columns(const std::vector<std::string>& wanted,
                                                                      const std::vector<std::string>& found);

/// Writes records again, with their fields in another order. For one thread.
class ColumnMover {
 public:
  explicit ColumnMover(const Format& format) : schema_(format), parser_(make_delimited_parser(schema_)) {}
  ColumnMover(const ColumnMover&) = delete;
  ColumnMover& operator=(const ColumnMover&) = delete;

  /// `order` is from match_columns(). A short record gets empty fields, so `into` needs room for the record and a byte
  /// for each column. A malformed one is copied as it is, for its reader to refuse or skip. Returns the end of the
  /// copy. Throws BadRecord for a short record of a format that has no empty field.
  char* move(std::string_view record, std::span<const std::uint32_t> order, char* into);

 private:
  const Schema schema_;
  const std::unique_ptr<FieldParser> parser_;
  std::vector<std::string_view> fields_;
};

}  // namespace faro::detail
