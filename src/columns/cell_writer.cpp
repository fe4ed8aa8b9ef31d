#include "columns/cell.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace faro::detail {
namespace {

char null_cell_of(CellFormat format) { return format.nulls_first != format.is_descending ? kLowNullCell : kNullCell; }

char* store_packed_text(char* at, std::string_view text) {
  if (text.size() <= kMostShortText) {
    *at++ = static_cast<char>(text.size() + 1);
  } else {
    *at = kLongText;
    store(at + 1, static_cast<std::uint32_t>(text.size()));
    at += 1 + sizeof(std::uint32_t);
  }
  copy_bytes(at, text);
  return at + text.size();
}

std::size_t text_cell_bytes(std::string_view text, bool is_key) {
  if (!is_key) return 1 + sizeof(std::uint32_t) + text.size();
  return 2 + text.size() + (text.size() <= kMostShortText ? text.size() : count_escapes(text));
}

template <class Slot, class Store>
void store_each(const Column& column, std::size_t first, CellFormat format, std::span<char*> cursors, Store store_one) {
  const Slot* slot = column.as<Slot>() + first;
  if (column.validity == nullptr) {
    for (char*& at : cursors) at = store_one(at, *slot++);
    return;
  }
  for (std::size_t row = first; char*& at : cursors) {
    if (column.is_valid(row++)) {
      at = store_one(at, *slot);
    } else {
      *at++ = null_cell_of(format);
    }
    ++slot;
  }
}

/// As store_cells(), but a descending cell is yet to be inverted.
void store_ascending(const Column& column, std::size_t first, CellFormat format, std::span<char*> cursors) {
  const CellFormat inner{.is_key = format.is_key};
  const auto each = [&]<class Slot>(Slot, auto store_one) {
    store_each<Slot>(column, first, format, cursors, store_one);
  };
  const auto store_number = [](char* at, auto value) { return store_cell(at, value); };
  switch (column.type->physical()) {
    case Physical::kByte:
      return each(std::uint8_t{}, store_number);
    case Physical::kInt64:
      return each(std::int64_t{}, store_number);
    case Physical::kInt128:
      return each(Int128{}, store_number);
    case Physical::kDouble:
      if (format.is_key) return each(double{}, store_number);
      return each(double{}, [](char* at, double value) {
        *at = kPresentCell;
        store(at + 1, value);
        return at + 1 + sizeof value;
      });
    case Physical::kString:
      if (!format.is_key)
        return each(std::string_view{}, [](char* at, std::string_view text) { return store_packed_text(at, text); });
      return each(std::string_view{}, [](char* at, std::string_view text) {
        *at = kPresentCell;
        return store_ended_text(at + 1, text);
      });
    case Physical::kList:
      return each(ListSlot{}, [&](char* at, ListSlot list) {
        *at++ = kPresentCell;
        for (std::size_t element = list.offset; element < list.offset + list.size; ++element) {
          *at++ = kNextElement;
          store_ascending(*column.children, element, inner, {&at, 1});
        }
        *at = kEndOfCell;
        return at + 1;
      });
    case Physical::kStruct:
      for (std::size_t row = first; char*& at : cursors)
        *at++ = column.is_valid(row++) ? kPresentCell : null_cell_of(format);
      for (const Column& member : std::span(column.children, column.type->members().size()))
        store_ascending(member, first, inner, cursors);
  }
}

}  // namespace

char* store_wide_cell(char* at, Int128 value) {
  const auto sign = static_cast<Uint128>(value >> 127);
  unsigned size = 0;
  for (Uint128 rest = static_cast<Uint128>(value) ^ sign; rest != 0; rest >>= 8) ++size;
  *at++ = static_cast<char>((0x80 + size) ^ sign);
  while (size-- != 0) *at++ = static_cast<char>(value >> 8 * size);
  return at;
}

void append_null_cell(ByteWriter& out, const DataType& type) {
  out.append_bits(kNullCell);
  if (type.id != TypeId::kStruct) return;
  for (const Member& member : type.members()) append_null_cell(out, member.type);
}

void add_cell_sizes(const Column& column, std::size_t first, CellFormat format, std::span<std::size_t> sizes) {
  const Physical physical = column.type->physical();
  if (physical == Physical::kString) {
    const std::string_view* text = column.as<std::string_view>() + first;
    for (std::size_t& size : sizes) size += text_cell_bytes(*text++, format.is_key);
  } else if (physical == Physical::kList) {
    const ListSlot* list = column.as<ListSlot>() + first;
    for (std::size_t& size : sizes) {
      size += 2 + list->size;
      for (std::size_t element = 0; element < list->size; ++element)
        add_cell_sizes(*column.children, list->offset + element, format, {&size, 1});
      ++list;
    }
  } else {
    const std::size_t bytes = physical == Physical::kInt128 ? kMostFixedCellBytes : 1 + sizeof(std::int64_t);
    for (std::size_t& size : sizes) size += bytes;
    for (const Column& member : std::span(column.children, column.type->members().size()))
      add_cell_sizes(member, first, format, sizes);
  }
}

void store_cells(const Column& column, std::size_t first, CellFormat format, std::span<char*> cursors) {
  if (!format.is_descending) return store_ascending(column, first, format, cursors);
  std::array<char*, kBatchRecords> starts;
  for (std::size_t done = 0; done < cursors.size(); done += starts.size()) {
    const std::span<char*> some = cursors.subspan(done, std::min(starts.size(), cursors.size() - done));
    std::ranges::copy(some, starts.begin());
    store_ascending(column, first + done, format, some);
    for (std::size_t row = 0; row < some.size(); ++row) {
      for (char& byte : std::span(starts[row], some[row])) byte = static_cast<char>(~byte);
    }
  }
}

std::string_view cell_at(const Column& column, std::size_t row, CellFormat format, Arena& arena) {
  std::size_t size = 0;
  add_cell_sizes(column, row, format, {&size, 1});
  char* const start = arena.allocate<char>(size);
  char* end = start;
  store_cells(column, row, format, {&end, 1});
  return arena.end_text(start, end);
}

Column key_column(const Column& column, CellFormat format, Arena& arena) {
  const Column keys = Column::make(kBytesType, column.size, arena);
  for (std::size_t first = 0; first < column.size; first += kBatchRecords) {
    const std::size_t count = std::min(kBatchRecords, column.size - first);
    std::array<std::size_t, kBatchRecords> sizes{};
    add_cell_sizes(column, first, format, {sizes.data(), count});
    char* next = arena.allocate<char>(std::reduce(sizes.begin(), sizes.end()));
    std::array<char*, kBatchRecords> starts;
    for (std::size_t row = 0; row < count; ++row) starts[row] = std::exchange(next, next + sizes[row]);
    std::array<char*, kBatchRecords> ends;
    std::copy_n(starts.begin(), count, ends.begin());
    store_cells(column, first, format, {ends.data(), count});
    for (std::size_t row = 0; row < count; ++row) keys.as<std::string_view>()[first + row] = {starts[row], ends[row]};
  }
  return keys;
}

bool survives_key(const DataType& type) {
  return !type.is_floating() && std::ranges::all_of(type.members(), survives_key, &Member::type);
}

}  // namespace faro::detail
