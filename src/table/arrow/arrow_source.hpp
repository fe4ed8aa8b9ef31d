// Tables from Arrow data that the caller holds. Both functions are actions, and keep the data for as long as their
// result is in use.
#pragma once

#include "columns/arrow_stream.hpp"
#include "faro/detail/graph.hpp"
#include "table/relation.hpp"

namespace faro::detail {

/// Every rank's own rows, in rank order. A rank that has none may give null. Columns are matched by name.
[[nodiscard]] Relation local_arrow_rows(Engine& engine, std::shared_ptr<const ArrowTable> own);
/// Rows that every rank has, and that count once. Throws Error if the ranks' differ.
[[nodiscard]] Relation replicated_arrow_rows(Engine& engine, std::shared_ptr<const ArrowTable> all);

/// Reads Arrow tables as some columns that are fixed beforehand. For one task.
class ArrowScanner {
 public:
  /// `wanted` must outlive it. The table has columns of those names, which are cast to their types.
  ArrowScanner(Task& task, std::span<const Member> wanted);

  /// The rows from `first` up to `end`. Throws Error for a value that a cast refuses.
  void scan(const ArrowTable& table, std::uint64_t first, std::uint64_t end, const BatchSink& sink);

 private:
  TaskContext& task_;
  const std::span<const Member> wanted_;
  Arena arena_;
};

/// Whether a cast would take a value for something that it is not: a struct's member for one of another name, a
/// duration for one of another unit, or a local time for an instant.
[[nodiscard]] bool would_relabel(const DataType& from, const DataType& to);

/// Throws Error unless there are some, but not too many, and no two have one name.
void require_table_columns(std::span<const Member> columns);
/// Empty if both have the same names, in any order. Otherwise it names a column that only one has.
[[nodiscard]] std::optional<std::string> unmatched_column(std::span<const Member> one, std::span<const Member> other);

}  // namespace faro::detail
