// Text records into columns, in two steps: the wanted fields of each record are found, and then each column of fields
// is read as its type.
#pragma once

#include <memory>

#include "columns/column.hpp"
#include "formats/text/schema.hpp"
#include "formats/text/value_rules.hpp"

namespace faro::detail {

/// Finds some fields of one record after another. For one thread.
class FieldFinder {
 public:
  virtual ~FieldFinder() = default;

  /// Sets `fields[column][row]` for each wanted column that the record has. `text` must be padded, and has no CR.
  /// Throws BadRecord.
  virtual void find(std::string_view text, std::span<std::string_view* const> fields, std::size_t row,
                    Arena& arena) = 0;
};

/// Stands for a field that is not wanted.
constexpr std::size_t kUnwanted = std::numeric_limits<std::size_t>::max();

/// For CSV or a table. `columns` says which column each field is. The fields are decoded.
[[nodiscard]] std::unique_ptr<FieldFinder> make_delimited_finder(Schema schema,
                                                                 const std::vector<std::size_t>& columns);
/// For JSONL, whose records must be objects. A column is the member of its name, as that is written.
[[nodiscard]] std::unique_ptr<FieldFinder> make_json_finder(std::vector<std::string> names);

/// Is told the row of a field that is no value of its type, and that field. If it returns, the value is null.
using RejectField = std::function<void(std::size_t row, std::string_view text)>;

/// The column of some decoded fields, which it may change. An empty one is null.
[[nodiscard]] Column read_fields(std::span<std::string_view> fields, const DataType& type, const ValueRules& rules,
                                 Arena& arena, const RejectField& reject);
/// The same for JSON values. Where the type is text, any value but a string is kept as it is written.
[[nodiscard]] Column read_json_values(std::span<std::string_view> values, const DataType& type, const ValueRules& rules,
                                      Arena& arena, const RejectField& reject);

}  // namespace faro::detail
