#include "columns/cell.hpp"

namespace faro::detail {
namespace {

std::string_view load_packed_text(const char*& at) {
  std::size_t size = static_cast<std::uint8_t>(*at++) - 1U;
  if (size > kMostShortText) size = load<std::uint32_t>(std::exchange(at, at + sizeof(std::uint32_t)));
  return {std::exchange(at, at + size), size};
}

std::string_view load_key_text(const char*& at, Arena& arena) {
  const char* const start = ++at;
  while (static_cast<std::uint8_t>(*at) > kTextEscape) ++at;
  if (*at == kEndOfCell) return {start, at++};
  const std::string_view escaped(start, at + std::strlen(at));
  at = escaped.data() + escaped.size() + 1;
  char* const text = arena.allocate<char>(escaped.size());
  return arena.end_text(text, copy_unescaped(text, escaped));
}

template <class Load>
void load_each(Column& column, std::span<const char*> cursors, Arena& arena, Load load_one) {
  using Slot = decltype(load_one(cursors.front()));
  Slot* const slots = column.as<Slot>();
  for (std::size_t row = 0; row < cursors.size(); ++row) {
    const char* at = cursors[row];
    if (is_null_cell(at)) {
      slots[row] = {};
      column.set_null(row, arena);
      ++at;
    } else {
      slots[row] = load_one(at);
    }
    cursors[row] = at;
  }
}

/// The elements are found first, so that they can be read as one column.
void load_lists(Column& column, CellFormat format, std::span<const char*> cursors, Arena& arena) {
  const DataType& element = column.type->element();
  auto* const starts = arena.allocate<const char*>(cursors.size());
  std::ranges::copy(cursors, starts);
  std::uint32_t count = 0;
  load_each(column, cursors, arena, [&](const char*& at) {
    const std::uint32_t first = count;
    for (++at; *at++ == kNextElement; ++count) at = skip_cell(element, format, at);
    return ListSlot{first, count - first};
  });

  auto* const elements = arena.allocate<const char*>(count);
  for (std::size_t row = 0; row < cursors.size(); ++row) {
    const ListSlot list = column.as<ListSlot>()[row];
    const char* at = starts[row] + 1;
    for (const char*& start : std::span(elements + list.offset, list.size))
      at = skip_cell(element, format, start = at + 1);
  }
  *column.children = load_cells(element, format, {elements, count}, arena);
}

}  // namespace

Int128 load_wide_cell(const char*& at) {
  Uint128 bits = static_cast<std::uint8_t>(*at) < 0x80 ? ~Uint128{0} : 0;
  for (unsigned size = integer_cell_bytes(*at++); size != 0; --size)
    bits = bits << 8 | static_cast<std::uint8_t>(*at++);
  return static_cast<Int128>(bits);
}

Column load_cells(const DataType& type, CellFormat format, std::span<const char*> cursors, Arena& arena) {
  Column column = Column::make(type, cursors.size(), arena);
  const auto each = [&](auto load_one) { load_each(column, cursors, arena, load_one); };
  switch (type.physical()) {
    case Physical::kByte:
      each([](const char*& at) { return load_cell<std::uint8_t>(at); });
      break;
    case Physical::kInt64:
      each([](const char*& at) { return load_cell<std::int64_t>(at); });
      break;
    case Physical::kInt128:
      each([](const char*& at) { return load_cell<Int128>(at); });
      break;
    case Physical::kDouble:
      format.is_key
          ? each([](const char*& at) { return load_cell<double>(at); })
          : each([](const char*& at) { return load<double>(std::exchange(at, at + 1 + sizeof(double)) + 1); });
      break;
    case Physical::kString:
      format.is_key ? each([&](const char*& at) { return load_key_text(at, arena); })
                    : each([](const char*& at) { return load_packed_text(at); });
      break;
    case Physical::kList:
      load_lists(column, format, cursors, arena);
      break;
    case Physical::kStruct:
      for (std::size_t row = 0; row < cursors.size(); ++row) {
        if (is_null_cell(cursors[row]++)) column.set_null(row, arena);
      }
      for (Column* child = column.children; const Member& member : type.members())
        *child++ = load_cells(member.type, format, cursors, arena);
  }
  return column;
}

const char* skip_cell(const DataType& type, CellFormat format, const char* at) {
  const Physical physical = type.physical();
  if (is_null_cell(at) && physical != Physical::kStruct) return at + 1;
  const char mask = format.is_descending ? '\xFF' : '\0';
  switch (physical) {
    case Physical::kByte:
      return at + 1;
    case Physical::kInt64:
    case Physical::kInt128:
      return at + 1 + integer_cell_bytes(*at);
    case Physical::kDouble:
      return at + 1 + sizeof(double);
    case Physical::kString:
      if (!format.is_key) return std::to_address(load_packed_text(at).end());
      while (*++at != (kEndOfCell ^ mask)) {
      }
      return at + 1;
    case Physical::kList:
      for (++at; *at++ == (kNextElement ^ mask);) at = skip_cell(type.element(), format, at);
      return at;
    default:
      ++at;
      for (const Member& member : type.members()) at = skip_cell(member.type, format, at);
      return at;
  }
}

Column column_of_cell(const DataType& type, std::string_view cell, Arena& arena) {
  const char* at = arena.copy(cell).data();
  return load_cells(type, kPackedCell, {&at, 1}, arena);
}

}  // namespace faro::detail
