#pragma once

#include "formats/parquet/schema.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail::parquet {

/// Whether a regular file is Parquet by its content, even if it has been cut short.
[[nodiscard]] bool has_magic(File& file);

/// One Parquet file, which must outlive it. For one task. A fault in the file is an Error that names it.
class FileReader {
 public:
  /// A row's number, and its position in a plan, have room for this many.
  static constexpr std::uint64_t kMostRows = std::uint64_t{1} << 40;

  /// Reads the schema.
  FileReader(TaskMemory& memory, File& file, std::string name);

  [[nodiscard]] const FileSchema& schema() const { return schema_; }
  /// Reads an INT96 column in another unit than microseconds. It leaves any other column as it is.
  void set_int96_type(std::size_t column, const DataType& type);

  /// Gives each row group, with its place in the footer, and returns the rest of the footer.
  FileMetaData read_footer(const std::function<void(const RowGroup&, std::uint64_t place)>& visit) const;
  [[nodiscard]] RowGroup row_group_at(std::uint64_t place) const;

  /// Gives `sink` these of the schema's columns, for the group's rows from `first_row` up to `end_row`.
  void read(const TaskResources& task, const RowGroup& group, std::span<const std::size_t> columns,
            std::uint64_t first_row, std::uint64_t end_row, const BatchSink& sink) const;

 private:
  void find_footer();
  void check(const RowGroup& group) const;
  void naming_file(const std::function<void()>& action) const;

  TaskMemory& memory_;
  const std::string name_;
  const Extent file_;
  Extent footer_;
  FileSchema schema_;
};

/// What a chunk's statistics prove about a column that is not nested.
struct ChunkFacts {
  bool may_have_nulls = true;
  bool may_have_values = true;
  /// Two rows, between which every value lies, in faro's order.
  std::optional<Column> bounds;
};

/// `has_type_order` says whether the footer declares that statistics are in the order of their types.
[[nodiscard]] ChunkFacts facts_of(const Leaf& leaf, const ColumnMetaData& chunk, bool has_type_order, Arena& arena);

}  // namespace faro::detail::parquet
