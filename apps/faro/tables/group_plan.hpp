#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/input.hpp"
#include "tables/aggregate.hpp"
#include "tables/folds.hpp"
#include "tables/lines.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {

/// What `group` takes from each record, and what it writes for each group. Threads may share it.
struct GroupPlan {
  /// Of the result, after the key.
  struct Column {
    Aggregate::Operation operation;
    /// Not read if `has_field` is false.
    Field field;
    bool has_field = true;
    /// What comes before the value: a separator, and in JSON a name.
    std::string lead;
    /// Whether this or another aggregate reads the field as a number.
    bool is_number_column = false;
    /// Whichever of these the operation needs.
    Folds::Id number = 0;
    Folds::Id count = 0;

    /// Whether it must see the group's values one by one, where a fold is not enough.
    [[nodiscard]] bool reads_values() const { return operation >= Aggregate::Operation::kFirst; }
  };

  /// Collective. Throws Error.
  GroupPlan(TableKey table_key, const std::vector<Aggregate>& aggregates, Input& input, bool is_sorted);

  /// Throws BadRecord if the aggregates cannot read the record.
  void check(const Record& record) const;

  /// Starts a group's line.
  void write_key(std::string_view group_key, Line& line) const;
  /// For a column that does not read values.
  void write_folded(const Column& column, const char* state, Line& line) const;
  /// For an aggregate of no values.
  void write_nothing(Line& line) const;
  void end_line(Line& line) const;
  /// The whole line of a group that has no key and no records.
  void write_empty_group(LineSink sink) const;

  TableKey key;
  LineStyle style;
  Folds folds;
  std::vector<std::string> key_leads;
  std::vector<Column> columns;
  /// Empty if the input has none.
  std::string header;

 private:
  /// Adds a column to the header, and returns its lead.
  std::string name_column(const std::string& name, const Columns& input);
  void add_folds(Column& column);
};

}  // namespace faro::tool
