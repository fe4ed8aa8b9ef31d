#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "columns/cell.hpp"

namespace faro::detail {

struct Expression;
using Expr = std::shared_ptr<const Expression>;
using Exprs = std::vector<Expr>;

/// What a function is given, for some rows at once.
struct Call {
  std::span<const Column> arguments;
  const DataType& type;
  std::size_t rows;
  Arena& arena;
};

/// Threads share it.
using Kernel = std::function<Column(const Call&)>;

/// A node of a typed expression. It never changes, so plans and threads share it.
///
/// A column is known by its address, and not by its name or its place. So a rewrite can move an expression to another
/// operator without renumbering anything.
struct Expression {
  /// The last four evaluate an argument only for the rows that need it.
  enum class Kind { kColumn, kConstant, kCall, kAnd, kOr, kCase, kCoalesce };

  /// Limits on a tree, in which a shared node counts each time that it is met.
  static constexpr std::size_t kMostNodes = 100'000;
  static constexpr std::size_t kDeepest = 1000;

  Kind kind = Kind::kColumn;
  DataType type;
  /// A column's or a function's.
  std::string name;
  /// A constant's packed cell. For a call, any arguments that are built into its kernel, as SQL.
  std::string detail;
  /// For kCase: each condition and its value, and last the value for all other rows.
  Exprs arguments;
  Kernel kernel;
  /// A quoted literal or a parameter. It is text, but takes the type of what it meets.
  bool is_untyped = false;
  /// A column of bytes that is never null and needs no mark at its end. See RowLayout::Field::is_raw.
  bool is_raw = false;
  std::size_t nodes = 1;
  std::size_t depth = 1;

  [[nodiscard]] bool is_column() const { return kind == Kind::kColumn; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::kConstant; }
  [[nodiscard]] bool is_null() const { return is_constant() && is_null_cell(detail.data()); }
  [[nodiscard]] bool is_call(std::string_view function) const { return kind == Kind::kCall && name == function; }
};

[[nodiscard]] Expr new_column(std::string name, DataType type);
/// A new column for the values of `value`, named after it.
[[nodiscard]] Expr new_column_for(const Expr& value);

[[nodiscard]] Expr constant_at(const Column& column, std::size_t row);
[[nodiscard]] Expr null_constant(const DataType& type = kNullType);
[[nodiscard]] Expr boolean_constant(bool value);
/// Of an exact number or a time, without its point.
[[nodiscard]] Expr integer_constant(Int128 value, const DataType& type = kBigintType);
[[nodiscard]] Expr text_constant(std::string_view text);
[[nodiscard]] Expr untyped_constant(std::string_view text);
/// An integer, a decimal or a double, as `text` is written. Null if it is no number.
[[nodiscard]] Expr number_constant(std::string_view text);

/// A constant as a column of one row, which lasts as long as both arguments.
[[nodiscard]] inline Column column_of(const Expression& constant, Arena& arena) {
  return column_of_cell(constant.type, constant.detail, arena);
}

/// Empty unless it is such a constant, and not null.
[[nodiscard]] std::optional<std::string> text_of(const Expr& value);
[[nodiscard]] std::optional<std::int64_t> integer_of(const Expr& value);
[[nodiscard]] bool is_true(const Expr& value);

/// Finishes a node that has arguments. If all are constants, so is the result, unless computing it fails: that is
/// left for a row to meet. Throws Error past the limits.
[[nodiscard]] Expr make_expression(Expression node);

/// Whether the two are alike, node for node.
[[nodiscard]] bool is_same(const Expr& left, const Expr& right);
/// The index of the first that is_same(), or else the size.
[[nodiscard]] std::size_t index_of(const Exprs& values, const Expr& wanted);
[[nodiscard]] inline bool contains(const Exprs& values, const Expr& wanted) {
  return index_of(values, wanted) != values.size();
}

[[nodiscard]] inline Exprs operator+(Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Each column once, in the order that they were added.
class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(const Exprs& values) { add(values); }

  /// Adds the columns that `value` reads.
  void add(const Expr& value);
  void add(const Exprs& values);

  [[nodiscard]] bool contains(const Expr& column) const { return indices_.contains(column.get()); }
  /// Of a column that it has.
  [[nodiscard]] std::size_t index_of(const Expression& column) const;
  /// Whether it has all the columns that `value` reads, or any of them.
  [[nodiscard]] bool covers(const Expr& value) const;
  [[nodiscard]] bool meets(const Expr& value) const;
  [[nodiscard]] const Exprs& list() const { return list_; }
  /// Those of `columns` that it has.
  [[nodiscard]] Exprs among(Exprs columns) const;

 private:
  Exprs list_;
  std::unordered_map<const Expression*, std::size_t> indices_;
};

/// `replacement` is asked about each node, from the top down, and returns null to keep it.
[[nodiscard]] Expr rewrite(const Expr& value, const std::function<Expr(const Expr&)>& replacement);

/// Puts values in the place of columns.
class Substitution {
 public:
  Substitution(const Exprs& columns, const Exprs& values);

  [[nodiscard]] Expr operator()(const Expr& value) const;
  [[nodiscard]] Exprs operator()(Exprs values) const;

 private:
  std::unordered_map<const Expression*, Expr> values_;
};

/// As SQL, for people.
[[nodiscard]] std::string describe(const Expr& value);
[[nodiscard]] std::string describe(const Exprs& values, std::string_view separator = ", ");

}  // namespace faro::detail
