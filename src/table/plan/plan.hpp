// A query's plan: a tree of steps that never changes, and runs nothing. It is the same on every rank.
#pragma once

#include <optional>
#include <variant>

#include "formats/text/bad_records.hpp"
#include "table/aggregates/window_function.hpp"
#include "table/plan/table_source.hpp"

namespace faro::detail {

class DerivedRow;
struct PlanNode;
using Plan = std::shared_ptr<const PlanNode>;

namespace step {

struct Scan {
  TableSourcePtr source;
  /// The source's columns that are read, and what the plan knows each as.
  std::vector<std::size_t> indices;
  Exprs columns;
  Exprs filters = {};
};

struct Values {
  Exprs columns;
  /// Constants, of the columns' types.
  std::vector<Exprs> rows;
};

/// Each condition is computed only for the rows that have passed those before it.
struct Filter {
  Exprs conditions;
};

struct Project {
  Exprs columns;
  Exprs values;
};

/// Gives a row for each element of the longest list. The shorter ones end in nulls.
struct Unnest {
  Exprs columns;
  Exprs lists;
};

/// Without keys, it gives one row even for no input.
struct Aggregate {
  Exprs key_columns;
  Exprs keys;
  std::vector<AggregateCall> calls;
};

struct Join {
  /// The last three give each left row at most once, and no right column. kMark says in `mark` whether it has a match.
  enum class Kind { kInner, kLeft, kFull, kSemi, kAnti, kMark };

  Kind kind = Kind::kInner;
  Exprs conditions = {};
  Expr mark = nullptr;

  [[nodiscard]] bool makes_pairs() const { return kind <= Kind::kFull; }
};

struct Sort {
  enum class Ties {
    /// In the input's order, or if it has none, in that of their bytes.
    kStable,
    /// In the order that they come, and all in one partition.
    kTogether,
    kFirstOnly,
  };

  SortKeys keys;
  Ties ties = Ties::kStable;
  /// The key is a random number, so its ranges need no sample.
  bool has_random_keys = false;
  /// The last key is a record's bytes, of which a CR at the end does not count.
  bool ignores_last_cr = false;
  /// Only so many of the first rows are needed. It may give more.
  std::optional<std::uint64_t> limit = {};
};

struct Window {
  Exprs partition;
  SortKeys order;
  std::vector<WindowCall> calls;
  /// Only so many of the first rows of each partition are needed.
  std::optional<std::uint64_t> limit = {};
};

struct Limit {
  static constexpr std::uint64_t kAll = std::numeric_limits<std::int64_t>::max();

  std::uint64_t count = kAll;
  std::uint64_t offset = 0;
};

/// Each input is a Project, whose columns stand for these in turn.
struct Union {
  Exprs columns;
};

/// Computes columns from each record of a text input, with the fields and the messages that the commands have. Its
/// input comes straight from the scan, so that a bad record's place is known.
struct ReadRecords {
  Expr record;
  Exprs columns;
  /// It adds a value for each column in turn, or throws BadRecord. Threads share it.
  std::function<void(const Record&, DerivedRow&)> read;
  BadRecords bad_records;
};

/// Its input is a second read of records that another step has read, and is left out of the counts.
struct Reread {};

/// Gives the rows of its first input whose positions the second has, with the second's columns. Only those are
/// shuffled.
struct Pick {
  enum class Rows { kListed, kOthers };

  std::array<Expr, 2> positions;
  /// With kOthers, it gives the rows that the second input lacks, and only their own columns.
  Rows rows = Rows::kListed;
};

/// Numbers the rows of an input that has an order, from 0.
struct Number {
  Exprs columns;
};

/// Puts each row in the partition whose number is `part`. Each is in the input's order, or sorted.
struct Repartition {
  Expr part;
  int parts;
  SortKeys order = {};
};

/// A step that brings its own operator, and that no rewrite looks into. It uses its inputs' columns and their order.
struct Extension {
  /// For people.
  std::string description;
  Exprs columns;
  /// It is given the optimized inputs. Its operator gives all the columns, and may be one that it has made before.
  std::function<std::shared_ptr<Operator>(const std::vector<Plan>& inputs)> make_operator;
  /// Whether its rows are in the order of its first input.
  bool keeps_order = false;
};

}  // namespace step

using Step = std::variant<step::Scan, step::Values, step::Filter, step::Project, step::Unnest, step::Aggregate,
                          step::Join, step::Sort, step::Window, step::Limit, step::Union, step::ReadRecords,
                          step::Reread, step::Pick, step::Number, step::Repartition, step::Extension>;

struct PlanNode {
  /// Limits on a tree, in which a shared node counts each time that it is met.
  static constexpr std::size_t kMostNodes = 5000;
  static constexpr std::size_t kDeepest = 500;

  Step step;
  std::vector<Plan> inputs;
  /// What it gives. Until the plan is pruned, that is all that the step has.
  Exprs columns;

  /// An estimate.
  double rows = 0;
  /// Whether the order of its rows is the same at any ranks and budget. A step that depends on the order of an input
  /// that has none puts ties in the order of their bytes.
  bool is_ordered = false;
  /// Whether it or a step under it reads a column of an enclosing query.
  bool is_correlated = false;
  /// Lists of keys that its rows are hash-partitioned by, unless a join decides otherwise as it runs.
  std::vector<Exprs> partitionings;
  std::size_t nodes = 1;
  std::size_t depth = 1;

  /// Null for another kind of step.
  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&step);
  }

  [[nodiscard]] const Plan& input() const { return inputs.front(); }
  /// All that its step computes from its inputs' columns.
  [[nodiscard]] Exprs expressions() const;
  /// For a select list: whether a step of its own query chooses among rows that have no order. It does so by the bytes
  /// of the columns that are kept, so every use of the query must keep the same ones.
  [[nodiscard]] bool lies_over_ties() const;
  /// Whether rows that are equal in `keys` are in one partition, as `partitionings` has it.
  [[nodiscard]] bool keeps_together(const Exprs& keys) const;
  [[nodiscard]] bool is_partitioned_by(const Exprs& keys) const;
};

/// Works out the node's properties. Throws Error past the limits.
[[nodiscard]] Plan make_plan(Step step, std::vector<Plan> inputs = {}, std::optional<Exprs> columns = {});
/// The same step, on what `change` makes of each input.
[[nodiscard]] Plan with_inputs(const Plan& plan, const std::function<Plan(const Plan&)>& change);

/// Of all the source's columns.
[[nodiscard]] Plan make_scan(const TableSourcePtr& source);
[[nodiscard]] Plan make_filter(Plan input, Exprs conditions);
[[nodiscard]] Plan make_project(const Plan& input, Exprs columns, Exprs values);
/// Gives each value a new column, so that the result can be joined with another use of `input`.
[[nodiscard]] Plan make_project(const Plan& input, const Exprs& values);
/// Its columns are new ones for the keys, and then the calls' results.
[[nodiscard]] Plan make_aggregate(Plan input, Exprs keys, std::vector<AggregateCall> calls);
[[nodiscard]] Plan make_join(step::Join::Kind kind, Plan left, Plan right, Exprs conditions);
/// Casts the inputs' columns to their common types. Throws Error if they have none.
[[nodiscard]] Plan make_union(std::vector<Plan> inputs, std::string_view clause);
[[nodiscard]] Plan make_extension(step::Extension step, std::vector<Plan> inputs);
/// The first `limit` rows of each partition.
[[nodiscard]] Plan make_top_rows(const Plan& input, Exprs partition, SortKeys order, step::Limit limit);

/// A join's conditions, as the equalities between its sides and the rest.
struct JoinKeys {
  std::array<Exprs, 2> sides;
  /// For each key, whether a null equals a null.
  std::vector<bool> matches_nulls;
  Exprs residual;

  JoinKeys(const Exprs& conditions, const ColumnSet& left, const ColumnSet& right);
  explicit JoinKeys(const PlanNode& join);

  [[nodiscard]] bool empty() const { return matches_nulls.empty(); }
  /// Each key from whichever side a row of a full join has.
  [[nodiscard]] Exprs merged() const;
};

[[nodiscard]] std::string describe_step(const PlanNode& node);
/// The plan as an indented tree, with a line for each step.
[[nodiscard]] std::string explain(const Plan& plan);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace faro::detail
