#pragma once

#include "formats/parquet/chunk_bounds.hpp"
#include "formats/parquet/chunk_store.hpp"
#include "formats/parquet/dictionary_builder.hpp"
#include "formats/parquet/leaf_rows.hpp"

namespace faro::detail::parquet {

/// Cuts one column chunk into pages. For one task.
///
/// Values are numbered in a dictionary until that is full, and are PLAIN from then on. If by the end of the first page
/// they have repeated too little, the dictionary is dropped.
class ChunkWriter {
 public:
  /// The arguments must outlive it. It holds a few times `page_bytes`.
  ChunkWriter(TaskMemory& memory, ChunkStore& store, const Leaf& leaf, std::size_t page_bytes, bool tries_dictionary);

  void write(LeafRows rows);
  /// Ends the last page. The chunk will be at `offset`.
  [[nodiscard]] ColumnMetaData finish(std::int64_t offset);
  /// After finish().
  void copy_to(ByteWriter& out) const;
  [[nodiscard]] bool has_dictionary_page() const { return dictionary_page_.has_value(); }

 private:
  /// How many rows to add before the size of the page is looked at again.
  [[nodiscard]] std::size_t rows_in_step(const LeafRows& rows) const;
  void add(const LeafRows& rows);
  [[nodiscard]] bool dictionary_pays() const;
  void drop_dictionary();
  void end_dictionary();
  void end_page();

  TaskMemory& memory_;
  ChunkStore& store_;
  const Leaf& leaf_;
  const std::size_t page_bytes_;

  // The open page. Levels have a byte each. Values are indices while there is a dictionary.
  std::size_t page_entries_ = 0;
  /// What the first page would take without its dictionary.
  std::uint64_t plain_bytes_ = 0;
  GrowingBytes repetitions_;
  GrowingBytes definitions_;
  std::unique_ptr<GrowingBytes> values_;
  std::optional<DictionaryBuilder> dictionary_;

  std::optional<ChunkStore::Piece> dictionary_page_;
  std::vector<ChunkStore::Piece> pages_;
  std::int64_t entries_ = 0;
  std::int64_t nulls_ = 0;
  ChunkBounds bounds_;
};

}  // namespace faro::detail::parquet
