#pragma once

#include "faro/table_options.hpp"
#include "table/plan/plan.hpp"

namespace faro::detail {

class Engine;

struct NamedColumn {
  enum class Visibility {
    kShown,
    /// `*` leaves it out.
    kHidden,
    /// A side's own copy of a column in USING. Only its table's name reaches it.
    kQualified,
  };

  std::string name;
  /// One of the plan's.
  Expr column;
  /// May be empty.
  std::string table = {};
  Visibility visibility = Visibility::kShown;
};

/// A plan, and the names of its columns.
struct Relation {
  Plan plan;
  std::vector<NamedColumn> columns;
  /// Of its first input.
  TableFormat format = TableFormat::kCsv;

  [[nodiscard]] static Relation of(const TableSourcePtr& source, TableFormat format);

  /// Only the columns that `*` gives. They are new, and the plan has just those.
  [[nodiscard]] Relation shown() const;
  /// New columns under the name of a table, so that it can be joined with another use of itself.
  [[nodiscard]] Relation renamed(const std::string& table) const;
  /// The same names, for a plan that has their columns.
  [[nodiscard]] Relation on(Plan other) const { return {std::move(other), columns, format}; }

  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Exprs values() const;
};

/// What a faro::Table is.
struct TableState {
  std::shared_ptr<Engine> engine;
  Relation relation;
};

}  // namespace faro::detail
