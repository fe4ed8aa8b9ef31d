// Turns the parser's tree of a query into a plan.
#pragma once

#include "sql/query_text.hpp"
#include "sql/scope.hpp"

namespace faro::detail {

/// The tables that a query can name.
class Catalog {
 public:
  virtual ~Catalog() = default;

  /// Both are collective, and throw Error. The columns that are not `used` may lack their types.
  [[nodiscard]] virtual Relation open_named(const std::string& name, const UsedNames& used) = 0;
  [[nodiscard]] virtual Relation open_path(const std::string& path, const UsedNames& used) = 0;
};

/// For one thread. Its functions throw Error, with the place in the query marked.
class Binder {
 public:
  /// All must outlive it.
  Binder(const QueryText& text, Catalog& catalog, const Exprs& parameters)
      : text_(text), catalog_(catalog), parameters_(parameters) {}

  /// The result's plan has exactly its columns. `outer` is the scope of the query around it, and may be null.
  [[nodiscard]] Relation bind_query(const PgQuery__SelectStmt& query, const Scope* outer);
  /// A SELECT that reads `input`, in place of any FROM.
  [[nodiscard]] Relation bind_select(const PgQuery__SelectStmt& select, const Relation& input, const Scope* outer);
  /// The rows of `input` that meet the condition, with all its columns.
  [[nodiscard]] Relation bind_where(const Relation& input, const SyntaxNode* condition, const Scope* outer);
  /// Either has `using_names` or `condition`, or neither.
  [[nodiscard]] Relation bind_join(PgQuery__JoinType type, const Relation& left, const Relation& right,
                                   const std::vector<std::string>& using_names, const SyntaxNode* condition,
                                   const Scope* outer);
  [[nodiscard]] Relation bind_table(const PgQuery__RangeVar& table);
  /// Gives the first of the shown columns the `names`.
  [[nodiscard]] Relation with_column_names(Relation relation, SyntaxNodes names) const;

  [[nodiscard]] const QueryText& text() const { return text_; }
  [[nodiscard]] const Exprs& parameters() const { return parameters_; }
  /// Counts a part of an expression, since aliases can make far more of them than the text has.
  void count_part();

 private:
  [[nodiscard]] Relation bind_body(const PgQuery__SelectStmt& query, const Scope* outer);
  [[nodiscard]] Relation bind_values(SyntaxNodes rows);
  [[nodiscard]] Relation bind_set_operation(const PgQuery__SelectStmt& query, const Scope* outer);
  [[nodiscard]] Relation bind_from(SyntaxNodes items, const Scope* outer);
  [[nodiscard]] Relation bind_from_item(const SyntaxNode& item, const Scope* outer);
  [[nodiscard]] Relation with_alias(const Relation& relation, const PgQuery__Alias* alias,
                                    const std::string& usual_name) const;
  [[nodiscard]] Relation with_limit(Relation relation, const PgQuery__SelectStmt& query);

  const QueryText& text_;
  Catalog& catalog_;
  const Exprs& parameters_;
  /// The WITH queries that are in scope, the innermost last.
  std::vector<std::pair<std::string, Relation>> common_tables_;
  std::size_t parts_ = 0;
};

}  // namespace faro::detail
