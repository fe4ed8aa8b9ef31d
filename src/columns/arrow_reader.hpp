#pragma once

#include "columns/arrow_field.hpp"
#include "columns/column.hpp"

namespace faro::detail {

/// Gives the rows of an Arrow record batch from `first` up to `end` to a sink, in batches of the usual size. They have
/// the `wanted` columns, whose types are in `columns`, from ArrowField::columns(). Text is not copied, and nor are
/// 64-bit values without nulls. It resets the arena, and throws Error for a value that its type cannot hold.
void read_arrow_batch(const ArrowField& schema, std::span<const Member> columns, std::span<const std::size_t> wanted,
                      const ArrowArray& batch, std::size_t first, std::size_t end, Arena& arena, const BatchSink& sink);

/// About how much the array's values take.
[[nodiscard]] std::uint64_t estimate_arrow_bytes(const ArrowField& field, const ArrowArray& array);

}  // namespace faro::detail
