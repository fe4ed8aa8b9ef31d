// Computes window functions over the sorted records of a task. None holds a partition: each reads the records with a
// cursor of its own, which only moves forward.
#pragma once

#include "columns/row_codec.hpp"
#include "table/aggregates/window_function.hpp"

namespace faro::detail {

/// Where the current row stands among the records of its task.
struct WindowPlace {
  std::int64_t row = -1;
  std::int64_t partition_begin = 0;
  std::int64_t peers_begin = 0;
  std::int64_t dense_rank = 0;
  /// Known only if some function does not stream.
  std::int64_t partition_end = 0;
  std::int64_t peers_end = 0;
};

/// For one task.
class WindowComputer {
 public:
  virtual ~WindowComputer() = default;
  /// Appends the result's cell for each row in turn.
  virtual void compute(const WindowPlace& place, const RecordView& current, ByteWriter& out) = 0;
};

/// The format of a call's argument, of its fallback, and of its result.
[[nodiscard]] inline CellFormat cell_format_of(const WindowCall& call) {
  return call.kind == WindowCall::Kind::kValue ? kPackedCell : kKeyCell;
}

/// The call's inputs() are the fields of `layout` from `field` on. `records` may be null if the call streams.
[[nodiscard]] std::unique_ptr<WindowComputer> make_window_computer(const WindowCall& call, const RowLayout& layout,
                                                                   std::size_t field, const ReplayBuffer* records,
                                                                   TaskMemory& memory);

}  // namespace faro::detail
