// The parts of jobs that work on typed columns, whether those come from Parquet or from text.
#pragma once

#include "jobs/table_input.hpp"

namespace faro::detail {

/// Throws Error for a flag that does not suit its column.
[[nodiscard]] step::Sort sort_step_for(const TableInput& input, const TableOrder& order);

/// One column of a group's result, and what it aggregates. A count of rows has a null `value.column`.
struct TypedAggregate {
  GroupColumn column;
  NamedColumn value;
};

[[nodiscard]] Relation group_columns(const Relation& input, const std::vector<NamedColumn>& keys,
                                     const std::vector<TypedAggregate>& aggregates, bool is_sorted);

/// Rows, and the values by which they match.
struct KeyedRows {
  Plan plan;
  Exprs keys;
  bool keeps_unmatched = false;
};

[[nodiscard]] Exprs equalities(const KeyedRows& left, const KeyedRows& right, const char* comparison = "=");
/// Joins one input after another. The result's keys are those of whichever input a row has.
[[nodiscard]] KeyedRows join_all(const std::vector<KeyedRows>& sides, const char* comparison);

struct TypedJoinInput {
  const TableInput& input;
  std::vector<NamedColumn> keys;
  bool keeps_unmatched = false;
  /// It keeps its place, as the one column that would follow its key.
  bool is_empty = false;
};

/// Pairs have the key, and then the other columns of each input. A name's later uses get a number.
[[nodiscard]] Relation join_columns(const std::vector<TypedJoinInput>& inputs, const JoinRule& rule);

/// The columns of the result end with the position of the row that stands for each key, and the number of its copies.
/// A row for which `is_missing` holds equals no other. That may be null, and so may `rank`, by which a copy is chosen.
[[nodiscard]] Plan choose_copies(const Plan& rows, Exprs keys, const Expr& is_missing, const Expr& rank,
                                 const Expr& position, DistinctRule::Keep keep);

}  // namespace faro::detail
