// Columns and batches. Neither owns its memory: a batch lasts until the call that it was given to returns, and an
// operator that keeps rows for longer encodes them.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string_view>

#include "base/sizes.hpp"
#include "columns/arena.hpp"
#include "columns/data_type.hpp"

namespace faro::detail {

/// The slots of a few columns of this many rows stay in the cache from one operator to the next.
constexpr std::size_t kBatchRows = 1024;
/// Whoever makes a batch ends it at about this size.
constexpr std::size_t kBatchBytes = 256 * kKiB;

/// How many rows of so many columns make a batch.
[[nodiscard]] constexpr std::size_t batch_rows_for(std::size_t columns) {
  return std::clamp<std::size_t>(kBatchBytes / sizeof(std::string_view) / (columns + 1), 1, kBatchRows);
}

/// Where a list's elements are in its child column, as in Arrow's list view.
struct ListSlot {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// Some values of one type, as Arrow lays them out: a slot for each, a validity bitmap, and child columns. Text is a
/// view of bytes that lie elsewhere, so filters, joins and decoders copy none.
///
/// The slot of a null is all zeros, and the members of a null struct are null.
struct Column {
  /// It outlives the column.
  const DataType* type = nullptr;
  std::size_t size = 0;
  /// An array of the type that visit_slots() gives. A struct has none.
  void* slots = nullptr;
  /// A set bit for each row that is not null. It may be absent if no row is.
  std::uint8_t* validity = nullptr;
  Column* children = nullptr;

  /// Its slots and its children are for the caller to fill.
  [[nodiscard]] static Column make(const DataType& type, std::size_t size, Arena& arena);
  [[nodiscard]] static Column nulls(const DataType& type, std::size_t size, Arena& arena);

  template <class Slot>
  [[nodiscard]] Slot* as() const {
    return static_cast<Slot*>(slots);
  }

  [[nodiscard]] bool is_valid(std::size_t row) const {
    return validity == nullptr || (validity[row / 8] >> row % 8 & 1) != 0;
  }

  /// It leaves the slot as it is.
  void set_null(std::size_t row, Arena& arena) {
    if (validity == nullptr) add_validity(arena);
    validity[row / 8] &= static_cast<std::uint8_t>(~(1U << row % 8));
  }

  /// Gives it a bitmap of its own, in which every row is valid.
  void add_validity(Arena& arena);
  [[nodiscard]] std::size_t validity_bytes() const { return divide_up(size, 8); }
};

struct Batch {
  std::span<const Column> columns;
  std::size_t rows = 0;
};

/// Takes batches that are not empty.
using BatchSink = std::function<void(const Batch&)>;

/// Numbers of rows.
using Rows = std::span<const std::uint32_t>;
/// Stands for a null among the rows that take() is given.
constexpr std::uint32_t kNullRow = std::numeric_limits<std::uint32_t>::max();

/// Calls `visit` with a value of the type of the slots. It is not for a struct.
template <class Visit>
decltype(auto) visit_slots(Physical physical, const Visit& visit) {
  switch (physical) {
    case Physical::kInt64:
      return visit(std::int64_t{});
    case Physical::kInt128:
      return visit(Int128{});
    case Physical::kDouble:
      return visit(double{});
    case Physical::kString:
      return visit(std::string_view{});
    case Physical::kList:
      return visit(ListSlot{});
    default:
      return visit(std::uint8_t{});
  }
}

/// The value of an exact number or a time, whichever its slots are.
[[nodiscard]] inline Int128 integer_at(const Column& column, Physical physical, std::size_t row) {
  return physical == Physical::kInt128 ? column.as<Int128>()[row] : column.as<std::int64_t>()[row];
}

/// The given rows, in that order. Text and the elements of lists stay where they are.
[[nodiscard]] Column take(const Column& column, Rows rows, Arena& arena);
[[nodiscard]] Batch take(const Batch& batch, Rows rows, Arena& arena);
/// The rows of each in turn. There is at least one, and they have one type.
[[nodiscard]] Column concatenate(std::span<const Column> columns, Arena& arena);
/// `count` numbers that start with `first`.
[[nodiscard]] Rows row_range(std::size_t first, std::size_t count, Arena& arena);

}  // namespace faro::detail
