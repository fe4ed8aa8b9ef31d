#pragma once

#include "faro/detail/bytes.hpp"
#include "faro/format.hpp"

namespace faro::detail {

/// What the lines of a job's result have in common.
struct LineStyle {
  Format format;
  bool has_decimal_comma = false;

  [[nodiscard]] bool is_json() const { return format.kind == Format::Kind::kJsonl; }
  [[nodiscard]] bool is_csv() const { return format.kind == Format::Kind::kCsv; }
};

/// Writes lines a part at a time, so that none need fit in memory. For one task.
class LineWriter {
 public:
  LineWriter(const LineStyle& style, ByteWriter& out) : style_(style), out_(out) {}

  [[nodiscard]] const LineStyle& style() const { return style_; }

  void add(char byte) {
    out_.append_bits(byte);
    is_empty_ = false;
  }
  [[gnu::always_inline]] void add(std::string_view text) {
    out_.append(text);
    is_empty_ = is_empty_ && text.empty();
  }
  void add_whole(std::int64_t number);
  /// A number that is written with a point.
  void add_number(std::string text);
  /// In CSV, quoted if it must be.
  [[gnu::always_inline]] void add_field(std::string_view value) {
    style_.is_csv() && style_.format.needs_quotes(value) ? add_in_quotes(value) : add(value);
  }
  /// Text between the quotes of a CSV field.
  void add_quoted(std::string_view text);
  /// Canonical JSON, in which half of a surrogate pair has bytes that are not UTF-8. It is written escaped.
  void add_json(std::string_view json);

  void end() {
    // A blank line would be no row.
    if (is_empty_ && style_.is_csv()) add("\"\"");
    out_.append_bits(style_.format.terminator);
    is_empty_ = true;
    ++count_;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  void add_in_quotes(std::string_view value);

  const LineStyle& style_;
  ByteWriter& out_;
  bool is_empty_ = true;
  std::uint64_t count_ = 0;
};

}  // namespace faro::detail
