#pragma once

#include "faro/table.hpp"
#include "sql/binder.hpp"
#include "table/sources/table_files.hpp"

namespace faro {
class Context;
class Paths;
}  // namespace faro

namespace faro::detail {

/// What the statements of one script share: its tables and views, and the files that it has opened. Every call is
/// collective, and throws Error.
class Session final : public Catalog {
 public:
  Session(std::shared_ptr<Engine> engine, SqlOptions options);

  void run(const std::string& script, const std::function<void(const Relation&)>& take_result);

  /// `text` is a SELECT without FROM.
  [[nodiscard]] Relation select(const Relation& input, const QueryText& text);
  /// Each part of the condition that an AND joins applies to every input that has its columns.
  void where_each(std::span<Relation* const> inputs, const QueryText& text);
  [[nodiscard]] Relation join(const Relation& left, const Relation& right, const std::string& on, JoinKind kind);

  [[nodiscard]] Relation open_named(const std::string& name, const UsedNames& used) override;
  [[nodiscard]] Relation open_path(const std::string& path, const UsedNames& used) override;

 private:
  /// A statement that has been bound, and waits for those after it to be, so that their faults are found first.
  struct Pending {
    Relation relation;
    /// Empty for a result.
    std::string path = {};
    TableWriteOptions options = {};
  };

  void bind_statement(Binder& binder, const SyntaxNode& statement);
  void create_view(Binder& binder, const PgQuery__ViewStmt& view);
  void drop_views(const QueryText& text, const PgQuery__DropStmt& drop);
  void bind_copy(Binder& binder, const PgQuery__CopyStmt& copy);
  void run_pending();

  const std::shared_ptr<Engine> engine_;
  const SqlOptions options_;
  const FixedTypes types_;
  Exprs parameters_;
  /// By their names in lower case.
  std::map<std::string, Relation> views_;
  std::map<std::string, TableFiles> files_;
  std::set<std::string> opened_columns_;
  std::vector<Pending> pending_;
  const std::function<void(const Relation&)>* take_result_ = nullptr;
};

// Each of these throws Error for a type that SQL lacks.
[[nodiscard]] DataType parse_type(const std::string& name);
[[nodiscard]] FixedTypes parse_types(const ReadOptions& options);
/// Throws Error for a column of `types` that is none of `names`.
void require_columns(const FixedTypes& types, const std::vector<std::string>& names);

/// The table, on a plan that also has the values of `list`, which is SQL; and the columns that have those.
[[nodiscard]] std::pair<Relation, Exprs> with_values(const TableState& table, const std::string& list);

/// The way into a Table and a Context.
struct TableAccess {
  [[nodiscard]] static const TableState& state_of(const Table& table) { return *table.state_; }
  [[nodiscard]] static const std::shared_ptr<Engine>& engine_of(const Context& context);
  [[nodiscard]] static Table make(const Context& context, Relation relation);
  [[nodiscard]] static const InputPaths& paths_of(const Paths& paths);
};

}  // namespace faro::detail
