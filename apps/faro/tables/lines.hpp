// The lines that a command computes, from their text to the output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "faro/dataset.hpp"
#include "faro/format.hpp"
#include "tables/buffer.hpp"
#include "tables/decimal.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {

/// What the lines of a result have in common.
struct LineStyle {
  Format format;
  /// Whether the lines are put in order before they are written. Each must then be given its place.
  bool is_sorted = false;
  bool has_decimal_comma = false;

  [[nodiscard]] bool is_json() const { return format.kind == Format::Kind::kJsonl; }
  [[nodiscard]] bool is_csv() const { return format.kind == Format::Kind::kCsv; }
};

/// A part of a line that is to be sorted: the line's place, and its text with a last byte that says if it ends there.
using PlacedPart = std::pair<std::string, std::string>;
using Lines = std::variant<Dataset<LinePart>, Dataset<PlacedPart>>;

/// Where a Line goes. One of the two is set.
struct LineSink {
  // NOLINTBEGIN(google-explicit-constructor): so that one function serves a flat_map to either kind of part
  LineSink(Emit<LinePart>& emit) : parts(&emit) {}
  LineSink(Emit<PlacedPart>& emit) : placed_parts(&emit) {}
  // NOLINTEND(google-explicit-constructor)

  Emit<LinePart>* parts = nullptr;
  Emit<PlacedPart>* placed_parts = nullptr;
};

/// Calls `write(row, LineSink)` for each row.
template <class Row, class Write>
[[nodiscard]] Lines lines_of(const Dataset<Row>& rows, const LineStyle& style, const Write& write) {
  if (style.is_sorted) return rows.template flat_map<PlacedPart>(write);
  return rows.template flat_map<LinePart>(write);
}

/// Calls `write(key, values..., LineSink)` for each group of a Groups or CoGroups.
template <class Grouped, class Write>
[[nodiscard]] Lines lines_of_groups(const Grouped& groups, const LineStyle& style, const Write& write) {
  if (style.is_sorted) return groups.template flat_map_groups<PlacedPart>(write);
  return groups.template flat_map_groups<LinePart>(write);
}

/// Builds one line, and passes a long one on in parts, so that it need not fit in memory.
class Line {
 public:
  Line(const LineStyle& style, LineSink sink) : style_(style), sink_(sink) {}

  // If the lines are sorted, one of these comes first, with a view that outlives the line. Ties keep their order.

  void place_at(std::string_view order);
  void place_at(const TableKey& table_key, std::string_view key) {
    if (style_.is_sorted) place_at_key(table_key, key);
  }

  void add(char byte) { text_.push_back(byte); }
  void add(std::string_view text) {
    if (text_.size() + text.size() > part_bytes_) return add_in_parts(text);
    const std::size_t size = text_.size();
    text_.resize(size + text.size());
    text.copy(text_.data() + size, text.size());
  }
  void add(const Decimal& number) { style_.has_decimal_comma ? add_with_comma(number) : number.print(text_); }
  void add_count(std::uint64_t count) { append_whole(count, text_); }

  /// In CSV, quoted if it must be.
  void add_field(std::string_view value) { style_.is_csv() ? add_csv_field(value) : add(value); }
  /// Canonical JSON, in which half of a surrogate pair has bytes that are not UTF-8. It is written escaped.
  void add_json(std::string_view json);
  /// Text between the quotes of a CSV field.
  void add_quoted(std::string_view text);

  /// What has not been passed on, for a message.
  [[nodiscard]] std::string_view text() const { return view_of(text_); }

  void end();

 private:
  void place_at_key(const TableKey& table_key, std::string_view key);
  void pass_on(bool ends_line);
  void add_in_parts(std::string_view text);
  void add_csv_field(std::string_view value);
  void add_with_comma(const Decimal& number);

  const LineStyle& style_;
  LineSink sink_;
  std::string_view place_;
  Buffer place_room_;
  Buffer text_;
  std::size_t part_bytes_ = kInlineBufferBytes;
  bool has_parts_ = false;
};

/// An action. Unless it is empty, `header` comes first.
void write_lines(const Lines& lines, const LineStyle& style, std::string header, const std::string& path,
                 WriteOptions options);

}  // namespace faro::tool
