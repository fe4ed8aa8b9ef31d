#pragma once

#include <deque>

#include "formats/parquet/leaf_reader.hpp"

namespace faro::detail::parquet {

/// Puts the leaves of some columns together again, a batch at a time. For one task. A fault in the file is an Error
/// that names the file and the column.
class RowGroupReader {
 public:
  /// The arguments must outlive it.
  RowGroupReader(const TaskResources& task, const FileSchema& schema, std::span<const std::size_t> columns,
                 const std::string& file_name);

  /// Once.
  void open(const RowGroup& group, Extent file, std::uint64_t first_row);
  /// From one row to `most_rows`. They last until the next call.
  [[nodiscard]] Batch next(std::uint64_t most_rows);
  /// After the group's last row.
  void require_end();

 private:
  /// The entries that start a slot of a column: those that are at least so defined, and no more repeated.
  struct Slots {
    unsigned definition = 0;
    unsigned repetition = 0;
  };

  [[nodiscard]] Column assemble(const SchemaNode& node, const DataType& type, Slots slots);
  [[nodiscard]] Column assemble_leaf(const SchemaNode& node, const DataType& type, Slots slots);
  void naming_column(const std::function<void()>& action) const;

  const FileSchema& schema_;
  const std::span<const std::size_t> columns_;
  const std::string& file_name_;
  /// The numbers of the leaves that are read, and a reader for each.
  const std::vector<std::size_t> leaves_;
  /// For the readers, which are on the heap.
  const Buffer charge_;
  PageStore store_;
  std::deque<LeafReader> readers_;
  Arena arena_;
  /// The batch's rows of each of the schema's leaves.
  std::vector<LeafRows> rows_;
  /// The leaf that a fault would be in.
  const Leaf* current_ = nullptr;
};

}  // namespace faro::detail::parquet
