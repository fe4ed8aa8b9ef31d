#include "columns/column.hpp"

#include <numeric>

namespace faro::detail {
namespace {

std::size_t slot_bytes(Physical physical) {
  return physical == Physical::kStruct ? 0 : visit_slots(physical, [](auto slot) { return sizeof slot; });
}

template <class Slot>
void take_slots(const Column& from, Rows rows, bool has_null_rows, Column& to) {
  const Slot* const source = from.as<Slot>();
  Slot* target = to.as<Slot>();
  if (has_null_rows) {
    for (const std::uint32_t row : rows) *target++ = row == kNullRow ? Slot{} : source[row];
  } else {
    for (const std::uint32_t row : rows) *target++ = source[row];
  }
}

void take_validity(const Column& from, Rows rows, Column& to, Arena& arena) {
  to.validity = arena.allocate_zeros<std::uint8_t>(to.validity_bytes());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const bool is_valid = rows[row] != kNullRow && from.is_valid(rows[row]);
    to.validity[row / 8] |= static_cast<std::uint8_t>(static_cast<unsigned>(is_valid) << row % 8);
  }
}

Column take_rows(const Column& column, Rows rows, bool has_null_rows, Arena& arena) {
  Column taken = Column::make(*column.type, rows.size(), arena);
  const Physical physical = column.type->physical();
  if (physical == Physical::kStruct) {
    for (std::size_t member = 0; member < column.type->members().size(); ++member)
      taken.children[member] = take_rows(column.children[member], rows, has_null_rows, arena);
  } else {
    visit_slots(physical, [&]<class Slot>(Slot) { take_slots<Slot>(column, rows, has_null_rows, taken); });
    taken.children = column.children;
  }
  if (has_null_rows || column.validity != nullptr) take_validity(column, rows, taken, arena);
  return taken;
}

bool has_null_row(Rows rows) {
  unsigned found = 0;
  for (const std::uint32_t row : rows) found |= static_cast<unsigned>(row == kNullRow);
  return found != 0;
}

}  // namespace

Column Column::make(const DataType& type, std::size_t size, Arena& arena) {
  return {.type = &type,
          .size = size,
          .slots = arena.allocate<Int128>(divide_up(size * slot_bytes(type.physical()), sizeof(Int128))),
          .children = type.is_nested() ? arena.allocate<Column>(type.members().size()) : nullptr};
}

Column Column::nulls(const DataType& type, std::size_t size, Arena& arena) {
  Column column = make(type, size, arena);
  std::memset(column.slots, 0, size * slot_bytes(type.physical()));
  column.validity = arena.allocate_zeros<std::uint8_t>(column.validity_bytes());
  for (Column* child = column.children; const Member& member : type.members())
    *child++ = nulls(member.type, type.id == TypeId::kStruct ? size : 0, arena);
  return column;
}

void Column::add_validity(Arena& arena) {
  validity = arena.allocate<std::uint8_t>(validity_bytes());
  std::memset(validity, 0xFF, validity_bytes());
}

Column take(const Column& column, Rows rows, Arena& arena) {
  return take_rows(column, rows, has_null_row(rows), arena);
}

Batch take(const Batch& batch, Rows rows, Arena& arena) {
  const bool has_null_rows = has_null_row(rows);
  auto* const columns = arena.allocate<Column>(batch.columns.size());
  for (Column* next = columns; const Column& column : batch.columns)
    *next++ = take_rows(column, rows, has_null_rows, arena);
  return {{columns, batch.columns.size()}, rows.size()};
}

Column concatenate(std::span<const Column> columns, Arena& arena) {
  if (columns.size() == 1) return columns.front();
  const DataType& type = *columns.front().type;
  std::size_t size = 0;
  for (const Column& column : columns) size += column.size;
  Column all = Column::make(type, size, arena);

  const std::size_t width = slot_bytes(type.physical());
  std::size_t first = 0;
  std::size_t elements = 0;
  for (const Column& column : columns) {
    if (column.size != 0 && width != 0) std::memcpy(all.as<char>() + first * width, column.slots, column.size * width);
    for (std::size_t row = 0; column.validity != nullptr && row < column.size; ++row) {
      if (!column.is_valid(row)) all.set_null(first + row, arena);
    }
    if (type.physical() == Physical::kList) {
      for (ListSlot& slot : std::span(all.as<ListSlot>() + first, column.size))
        slot.offset += static_cast<std::uint32_t>(slot.size != 0 ? elements : 0);
      elements += column.children->size;
    }
    first += column.size;
  }

  auto* const parts = arena.allocate<Column>(type.is_nested() ? columns.size() : 0);
  for (std::size_t child = 0; child < type.members().size(); ++child) {
    std::ranges::transform(columns, parts, [child](const Column& column) { return column.children[child]; });
    all.children[child] = concatenate({parts, columns.size()}, arena);
  }
  return all;
}

Rows row_range(std::size_t first, std::size_t count, Arena& arena) {
  auto* const rows = arena.allocate<std::uint32_t>(count);
  std::iota(rows, rows + count, static_cast<std::uint32_t>(first));
  return {rows, count};
}

}  // namespace faro::detail
