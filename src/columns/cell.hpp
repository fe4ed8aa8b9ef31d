// A cell is one value as bytes, in a key or a packed row. Its first byte says whether it is null, and no cell is the
// start of another. docs/formats.md gives the encoding. Readers may load kRecordPadding bytes past a cell's end.
#pragma once

#include <bit>
#include <string>

#include "columns/column.hpp"
#include "faro/detail/key_codec.hpp"

namespace faro::detail {

struct CellFormat {
  /// Equal values have equal bytes, which are in the values' order. Otherwise a cell keeps every bit of a double, and
  /// text is quicker to pass over.
  bool is_key = false;
  bool is_descending = false;
  bool nulls_first = false;

  friend bool operator==(const CellFormat&, const CellFormat&) = default;
};

constexpr CellFormat kPackedCell{};
constexpr CellFormat kKeyCell{.is_key = true};

constexpr char kLowNullCell = 0;
constexpr char kNullCell = '\xFF';
/// Starts a double, a struct, a list, or text in a key. It is also the integer 0, and false.
constexpr char kPresentCell = '\x80';
/// In a list, one comes before each element and the other after the last. The second also ends text in a key.
constexpr char kNextElement = 1;
constexpr char kEndOfCell = 0;
/// Packed text up to this size has the size in its first byte. Longer text has kLongText, and then four bytes.
constexpr std::size_t kMostShortText = 0xFC;
constexpr char kLongText = '\xFE';
/// The most that a value of a fixed size takes.
constexpr std::size_t kMostFixedCellBytes = 1 + sizeof(Int128);

[[nodiscard]] inline bool is_null_cell(const char* at) { return static_cast<std::uint8_t>(*at + 1) <= 1; }

// Each of these writes or reads a cell that is ascending and not null. A writer returns the cell's end, and needs room
// for the largest cell of its type. A reader moves `at` to the end.

inline char* store_cell(char* at, std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const auto sign = static_cast<std::uint64_t>(value >> 63);
  const auto size = static_cast<unsigned>(std::bit_width(bits ^ sign) + 7) / 8;
  *at = static_cast<char>((0x80 + size) ^ sign);
  store(at + 1, swap_bytes(bits << ((64 - 8 * size) % 64)));
  return at + 1 + size;
}

char* store_wide_cell(char* at, Int128 value);

inline char* store_cell(char* at, Int128 value) {
  const auto word = static_cast<std::int64_t>(value);
  return word == value ? store_cell(at, word) : store_wide_cell(at, value);
}

inline char* store_cell(char* at, std::uint8_t value) {
  *at = static_cast<char>(0x80 + value);
  return at + 1;
}

/// As a key.
inline char* store_cell(char* at, double value) {
  *at = kPresentCell;
  store(at + 1, swap_bytes(ordered_bits(value)));
  return at + 1 + sizeof value;
}

/// The bytes that follow an integer's first.
[[nodiscard]] inline unsigned integer_cell_bytes(char first) {
  const auto byte = static_cast<std::uint8_t>(first);
  return (byte ^ ((byte >> 7) - 1U)) & 0x7FU;
}

template <class Slot>
[[nodiscard]] Slot load_cell(const char*& at);

template <>
[[nodiscard]] inline std::int64_t load_cell(const char*& at) {
  const std::uint64_t sign = (static_cast<std::uint64_t>(static_cast<std::uint8_t>(*at)) >> 7) - 1;
  const unsigned size = integer_cell_bytes(*at);
  const std::uint64_t magnitude = swap_bytes(load<std::uint64_t>(at + 1) ^ sign) >> (32 - 4 * size) >> (32 - 4 * size);
  at += 1 + size;
  return static_cast<std::int64_t>(magnitude ^ sign);
}

[[nodiscard]] Int128 load_wide_cell(const char*& at);

template <>
[[nodiscard]] inline Int128 load_cell(const char*& at) {
  return integer_cell_bytes(*at) < sizeof(std::int64_t) ? load_cell<std::int64_t>(at) : load_wide_cell(at);
}

template <>
[[nodiscard]] inline std::uint8_t load_cell(const char*& at) {
  return *at++ & 1;
}

template <>
[[nodiscard]] inline double load_cell(const char*& at) {
  const std::uint64_t bits = swap_bytes(load<std::uint64_t>(at + 1));
  at += 1 + sizeof bits;
  return std::bit_cast<double>((bits & kSignBit<double>) != 0 ? bits ^ kSignBit<double> : ~bits);
}

template <class Slot>
void append_cell(ByteWriter& out, Slot value) {
  out.append_in_place<kMostFixedCellBytes>([value](char* at) { return store_cell(at, value); });
}

void append_null_cell(ByteWriter& out, const DataType& type);

/// Adds to `sizes[i]` at least the size of the cell of the row `first + i`.
void add_cell_sizes(const Column& column, std::size_t first, CellFormat format, std::span<std::size_t> sizes);
/// Writes the cell of the row `first + i` at `cursors[i]`, and moves that to its end.
void store_cells(const Column& column, std::size_t first, CellFormat format, std::span<char*> cursors);
/// Reads a cell at each cursor, and moves that to its end. Text stays where it is, if it can. The cells are ascending.
[[nodiscard]] Column load_cells(const DataType& type, CellFormat format, std::span<const char*> cursors, Arena& arena);
[[nodiscard]] const char* skip_cell(const DataType& type, CellFormat format, const char* at);

/// One row's cell, in the arena.
[[nodiscard]] std::string_view cell_at(const Column& column, std::size_t row, CellFormat format, Arena& arena);
/// A column of one row. `cell` is packed, and need not be padded.
[[nodiscard]] Column column_of_cell(const DataType& type, std::string_view cell, Arena& arena);
/// Each row as a key, in a column of bytes that has no nulls.
[[nodiscard]] Column key_column(const Column& column, CellFormat format, Arena& arena);

/// Whether a value comes back from a key as it went in. A double loses the sign of its zero, and the bits of its NaN.
[[nodiscard]] bool survives_key(const DataType& type);

}  // namespace faro::detail
