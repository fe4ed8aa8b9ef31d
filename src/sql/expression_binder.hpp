#pragma once

#include "sql/binder.hpp"
#include "table/expressions/cast.hpp"
#include "table/expressions/evaluator.hpp"

namespace faro::detail {

/// A subquery in an expression. `result` stands for its value until it has been joined.
struct PendingSubquery {
  PgQuery__SubLinkType type;
  Plan plan;
  Expr result;
  /// For ANY and ALL.
  Expr operand;
  std::string comparison;
  int place;

  /// Joins it to `outer`, and returns its value.
  [[nodiscard]] Expr join_to(Plan& outer) const;
};

struct PendingWindow {
  Exprs partition;
  SortKeys order;
  /// One that only a collector can compute is an aggregate of the whole partition.
  std::variant<WindowCall, AggregateCall> call;
};

/// What the expressions of one SELECT have asked for. Each stands in them as a column, until its step is planned.
struct SelectParts {
  /// The select list's aliases, for a name that is no column.
  std::vector<std::pair<std::string, const SyntaxNode*>> aliases;
  SyntaxNodes named_windows;

  std::vector<AggregateRequest> requests;
  std::vector<AggregateCall> aggregates;
  std::vector<PendingSubquery> subqueries;
  std::vector<PendingWindow> windows;
  step::Unnest unnest;
  /// The columns of the calls that have been bound, so that an alias stands for the same one each time.
  std::map<const void*, Expr> known;
  /// Those that are being bound, which cannot name themselves.
  std::vector<const SyntaxNode*> open_aliases;
};

/// Where an expression stands, and so what it may have.
struct Clause {
  const char* name;
  /// The rows that it is computed for, which its subqueries are joined to. Without it, there can be none.
  Plan* plan = nullptr;
  SelectParts* select = nullptr;
  /// It is computed after the grouping. Its subqueries then wait in `select`, and `plan` is for aggregates' arguments.
  bool allows_aggregates = false;
  bool allows_windows = false;
  bool allows_unnest = false;
};

/// Gives expressions their types. Its functions throw Error, with the place marked.
class ExpressionBinder {
 public:
  ExpressionBinder(Binder& binder, const Scope& scope, const Clause& clause)
      : binder_(binder), text_(binder.text()), scope_(scope), clause_(clause) {}

  [[nodiscard]] Expr bind(const SyntaxNode& node);
  [[nodiscard]] Expr bind_condition(const SyntaxNode& node);
  [[nodiscard]] SortKey sort_key(const PgQuery__SortBy& key, Expr value) const;
  /// Leaves the clause's plan only the rows that meet the condition.
  void filter_by(const SyntaxNode* condition);

 private:
  [[nodiscard]] Exprs bind_all(SyntaxNodes nodes);
  [[nodiscard]] Expr bind_node(const SyntaxNode& node);
  [[nodiscard]] Expr bind_literal(const PgQuery__AConst& literal) const;
  [[nodiscard]] Expr bind_name(std::span<const std::string> parts);
  [[nodiscard]] Expr bind_operator(const PgQuery__AExpr& node);
  [[nodiscard]] Expr bind_between(const PgQuery__AExpr& node);
  [[nodiscard]] Expr bind_like(const PgQuery__AExpr& node);
  [[nodiscard]] Expr compare(const std::string& comparison, const SyntaxNode& left, const SyntaxNode& right);
  [[nodiscard]] Expr bind_cast(const PgQuery__TypeCast& node, OnFailure on_failure);
  [[nodiscard]] Expr bind_case(const PgQuery__CaseExpr& node);
  [[nodiscard]] Expr bind_indirection(const PgQuery__AIndirection& node);

  // These are in bind_call.cpp.
  [[nodiscard]] Expr bind_call(const PgQuery__FuncCall& node);
  [[nodiscard]] AggregateRequest bind_request(const PgQuery__FuncCall& node, const std::string& name,
                                              const Clause& inner);
  [[nodiscard]] Expr bind_aggregate_call(const PgQuery__FuncCall& node, const std::string& name);
  [[nodiscard]] Expr bind_window_call(const PgQuery__FuncCall& node, const std::string& name);
  [[nodiscard]] PgQuery__WindowDef complete_window(const PgQuery__WindowDef& window, const char* base_name) const;
  [[nodiscard]] Frame bind_frame(const PgQuery__WindowDef& window);
  [[nodiscard]] Expr bind_unnest(const PgQuery__FuncCall& node);
  [[nodiscard]] Expr bind_subquery(const PgQuery__SubLink& node);
  [[nodiscard]] bool filter_by_subquery(const SyntaxNode& condition);

  Binder& binder_;
  const QueryText& text_;
  const Scope& scope_;
  const Clause clause_;
};

/// For a clause that can name no column.
[[nodiscard]] Expr bind_constant(Binder& binder, const SyntaxNode& node, const char* clause);
[[nodiscard]] DataType bind_type(const QueryText& text, const PgQuery__TypeName& type);
/// The parts that an AND joins, or else the condition alone.
[[nodiscard]] std::vector<const SyntaxNode*> conjuncts_in(const SyntaxNode* condition);
/// Where the node is in the query, or else -1.
[[nodiscard]] int place_of(const SyntaxNode& node);

}  // namespace faro::detail
