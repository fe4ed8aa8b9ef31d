#pragma once

#include "table/relation.hpp"

namespace faro::detail {

class UnknownColumn : public Error {
 public:
  explicit UnknownColumn(const std::string& message) : Error(message, ErrorKind::kBadUsage) {}
};

/// The columns that a query's expressions may name, and the scope of the query around it.
class Scope {
 public:
  Scope(std::vector<NamedColumn> columns, const Scope* outer);

  [[nodiscard]] const std::vector<NamedColumn>& columns() const { return columns_; }
  [[nodiscard]] const Scope* outer() const { return outer_; }

  /// The index of the column of this name, in this scope alone. `table` may be empty. Case matters only between columns
  /// that differ in nothing else. Throws Error if several answer to it.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view table, std::string_view name) const;
  /// Reads `column`, `table.column`, and either of those with members after it, in this scope alone. Null if there is
  /// no such column.
  [[nodiscard]] Expr resolve(std::span<const std::string> parts) const;
  /// Throws UnknownColumn.
  [[noreturn]] void refuse_unknown(std::span<const std::string> parts) const;

 private:
  std::vector<NamedColumn> columns_;
  const Scope* outer_;
  /// By their names in lower case.
  std::unordered_multimap<std::string, std::size_t> indices_;
};

}  // namespace faro::detail
