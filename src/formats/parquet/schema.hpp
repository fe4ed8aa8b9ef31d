#pragma once

#include "columns/column.hpp"
#include "formats/parquet/metadata.hpp"

namespace faro::detail::parquet {

/// A column that holds values, as opposed to other columns. Each has a chunk in every row group.
struct Leaf {
  std::vector<std::string> path;
  PhysicalType physical = {};
  /// The size of a raw value: the stored bytes if all have one size, a byte for a boolean, and else a string_view.
  std::size_t width = 0;
  DataType type;
  /// Unless it is empty, why its values cannot be read.
  std::string obstacle = {};
  std::uint8_t max_definition = 0;
  std::uint8_t max_repetition = 0;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_byte_array() const { return physical == PhysicalType::kByteArray; }
};

/// A column or a part of one, and the levels from which its leaves' values are put together again.
struct SchemaNode {
  std::string name;
  DataType type;
  /// The least definition level at which it is not null. A list has an element from the next level on.
  std::uint8_t definition = 0;
  /// Of a list or a map: the repetition level that starts each element but the first.
  std::uint8_t repetition = 0;
  std::size_t first_leaf = 0;
  std::size_t end_leaf = 0;
  /// As the type's members.
  std::vector<SchemaNode> children = {};
};

/// A file's columns, in faro's types. It is a value, which threads may share.
struct FileSchema {
  std::vector<SchemaElement> elements;
  std::vector<SchemaNode> columns;
  std::vector<Leaf> leaves;
  /// Of a file that is to be written: what only Arrow's own schema can say.
  std::optional<std::vector<KeyValue>> metadata = {};

  /// Throws BadFile.
  [[nodiscard]] static FileSchema of(std::vector<SchemaElement> elements);
  /// For a file that is to be written. Throws Error for a type that Parquet cannot hold.
  [[nodiscard]] static FileSchema of(const std::vector<Member>& columns);
};

/// Turns `count` raw values into a column that has no nulls. It may share their memory. Throws BadFile.
[[nodiscard]] Column column_of_raw(const Leaf& leaf, const DataType& type, char* raw, std::size_t count, Arena& arena);

/// The reverse, for some rows that are not null. Throws Error for a value that Parquet cannot hold.
[[nodiscard]] char* raw_of_column(const Leaf& leaf, const Column& column, Rows rows, Arena& arena);

}  // namespace faro::detail::parquet
