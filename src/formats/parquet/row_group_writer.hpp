#pragma once

#include <deque>

#include "formats/parquet/chunk_writer.hpp"

namespace faro::detail::parquet {

/// Turns batches into row groups, for a FileAssembler to make a file of. For one task.
///
/// It writes each as the size of its metadata in eight bytes, the metadata, and the chunks. Offsets count from the
/// first chunk, since the task does not know where in the file that will be.
class RowGroupWriter {
 public:
  /// A row group ends at this many rows, or when its values have this size before they are encoded.
  static constexpr std::int64_t kMostRows = 512 * 1024;
  static constexpr std::uint64_t kMostBytes = 128 * kMiB;

  /// The arguments must outlive it.
  RowGroupWriter(const TaskResources& task, const FileSchema& schema, PageCodec codec, ByteWriter& out);

  /// Throws Error for a value that Parquet cannot hold.
  void write(const Batch& batch);
  /// Ends the row group, if it has rows.
  void flush();

 private:
  /// What a column's leaves have in common: each entry's levels so far, and its row of the column. That is kNullRow
  /// for an entry that has ended at a null or an empty list.
  struct Entries {
    std::size_t size = 0;
    std::uint8_t* definitions = nullptr;
    std::uint8_t* repetitions = nullptr;
    const std::uint32_t* rows = nullptr;
    bool are_all_present = false;
  };

  void shred(const SchemaNode& node, const Column& column, Entries entries, unsigned outer_definition);
  [[nodiscard]] Entries without_nulls(const SchemaNode& node, const Column& column, Entries entries);
  [[nodiscard]] Entries elements_of(const SchemaNode& node, const Column& column, Entries entries);
  void write_leaf(std::size_t number, const Column& column, Entries entries);

  const TaskResources& task_;
  const FileSchema& schema_;
  ByteWriter& out_;
  const std::size_t page_bytes_;
  ChunkStore store_;
  Arena arena_;
  /// Empty between row groups.
  std::deque<ChunkWriter> chunks_;
  std::int64_t rows_ = 0;
  std::size_t batch_rows_ = 0;
  std::uint64_t value_bytes_ = 0;
};

}  // namespace faro::detail::parquet
