#pragma once

#include <optional>

#include "columns/arrow_stream.hpp"
#include "table/relation.hpp"

namespace faro::detail {

/// A caller's function of rows.
struct ArrowMap {
  /// It is given a stream of one batch, on any task's thread. It may be given the same rows twice. Once the flag is
  /// set, its result is not wanted.
  std::function<ArrowTable(Owned<ArrowArrayStream>, const std::atomic<bool>& is_cancelled)> function;
  /// Its results are cast to these. Without them, they are learnt from its first result that shows every type.
  std::optional<std::vector<Member>> columns;
  /// For map_batches(). Fewer are given if they are large, and at the end of a partition.
  std::size_t batch_rows = 0;
};

// Where the columns must be learnt, each of these is an action, and later actions reuse the shuffles that it has run.

[[nodiscard]] Relation map_batches(Engine& engine, const Relation& table, ArrowMap map);
/// Each call is given all the rows that are equal in `keys`, which are some of the plan's columns. A group that does
/// not fit under the cap is an error.
[[nodiscard]] Relation map_groups(Engine& engine, const Relation& table, const Exprs& keys, ArrowMap map);

}  // namespace faro::detail
