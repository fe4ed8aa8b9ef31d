#pragma once

#include <functional>
#include <memory>

#include "columns/arrow_builder.hpp"
#include "columns/arrow_field.hpp"

namespace faro::detail {

/// All the record batches of a stream. Threads may share it.
struct ArrowTable {
  ArrowField schema;
  std::vector<Member> columns;
  std::vector<Owned<ArrowArray>> batches = {};
  std::uint64_t rows = 0;

  /// Reads the stream to its end. Throws Error if that fails, or if faro has no type for a column.
  [[nodiscard]] static ArrowTable read(ArrowArrayStream& stream);
};

/// Gives null after the last.
using NextChunk = std::function<std::shared_ptr<const ArrowChunk>()>;

/// The chunks are structs of the columns. `next` is called by whichever thread reads the stream, and what it throws is
/// the stream's error.
[[nodiscard]] Owned<ArrowArrayStream> make_arrow_stream(const std::vector<Member>& columns, NextChunk next);

}  // namespace faro::detail
