// Values as text, as casts and text outputs write them.
#pragma once

#include <string>

#include "columns/column.hpp"

namespace faro::detail {

/// The most that a value of a fixed size takes as text.
constexpr std::size_t kMostPrintedBytes = 80;

// Each of these writes a value of a fixed size that is not null, and returns its end. It may use kMostPrintedBytes.
char* print_integer(char* at, std::int64_t number);
char* print_fixed(char* at, const Column& column, std::size_t row);

/// Bytes are written with `\xHH` for those that are not printable, and a nested value as JSON. Nulls stay null.
[[nodiscard]] Column print_column(const Column& column, Arena& arena);

/// A date, a time, an interval or bytes become a string. So does a map's key.
void print_json(const Column& column, std::size_t row, ByteWriter& out);
/// Half of a surrogate pair is written escaped. Other bytes above ASCII pass as they are.
void print_json_string(std::string_view text, ByteWriter& out);

/// In UTF-8's scheme, the halves of surrogate pairs start with this byte.
constexpr char kSurrogateLead = '\xED';
/// Takes a byte that JSON may not have as it is off the front of `text`, or three that are half of a surrogate pair.
void print_json_escape(std::string_view& text, ByteWriter& out);

/// For a message: the start of a value's text, in quotes unless it is a number.
[[nodiscard]] std::string describe_value(const Column& column, std::size_t row);

/// A ByteWriter that builds one text after another in an arena. Nothing else may use the arena meanwhile.
class ArenaWriter final : public ByteWriter {
 public:
  explicit ArenaWriter(Arena& arena) : arena_(arena) {}

  /// Makes room for about so many bytes, so that a long text does not have to be moved as it grows.
  void reserve(std::size_t bytes) {
    if (bytes >= room()) make_room(bytes);
  }

  /// What has been written since the last call.
  [[nodiscard]] std::string_view take() {
    const std::string_view text(data(), size());
    start_item();
    return text;
  }

 private:
  void make_room(std::size_t bytes) override;

  Arena& arena_;
};

}  // namespace faro::detail
