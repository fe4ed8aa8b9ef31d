// The lines that a command computes, from their text to the output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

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

  [[nodiscard]] bool is_json() const { return format.kind == Format::Kind::kJsonl; }
  [[nodiscard]] bool is_csv() const { return format.kind == Format::Kind::kCsv; }
};

/// Builds one line, and passes a long one on in parts, so that it need not fit in memory.
class Line {
 public:
  Line(const LineStyle& style, Emit<LinePart>& emit) : style_(style), emit_(emit) {}

  // If the lines are sorted, one of these comes first. Lines with the same place keep their order.

  void place_at(std::string_view order);
  void place_at(const TableKey& table_key, std::string_view key) {
    if (style_.is_sorted) place_at_key(table_key, key);
  }

  void add(char byte) { text_.push_back(byte); }
  void add(std::string_view text) {
    if (text_.size() + text.size() > part_bytes_) return add_in_parts(text);
    text_.append(text);
  }
  void add(const Decimal& number) { number.print(text_); }

  /// In CSV, quoted if it must be.
  void add_field(std::string_view value) { style_.is_csv() ? add_csv_field(value) : add(value); }
  /// Text between the quotes of a CSV field.
  void add_quoted(std::string_view text);

  void end();

 private:
  void place_at_key(const TableKey& table_key, std::string_view key);
  void add_in_parts(std::string_view text);
  void add_csv_field(std::string_view value);

  const LineStyle& style_;
  Emit<LinePart>& emit_;
  /// The place, which each part repeats, and then the text.
  Buffer text_;
  std::size_t place_bytes_ = 0;
  std::size_t part_bytes_ = kInlineBufferBytes;
  bool has_parts_ = false;
};

/// An action. `lines` are what Line emitted, and `header`, unless it is empty, comes first.
void write_lines(const Dataset<LinePart>& lines, const LineStyle& style, std::string header, const std::string& path,
                 WriteOptions options);

}  // namespace faro::tool
