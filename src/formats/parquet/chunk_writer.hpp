#pragma once

#include "formats/parquet/chunk_bounds.hpp"
#include "formats/parquet/chunk_store.hpp"
#include "formats/parquet/dictionary_builder.hpp"
#include "formats/parquet/leaf_rows.hpp"

namespace faro::detail::parquet {

/// Cuts one column chunk into pages. For one task.
///
/// Values are numbered in a dictionary until that is full. If the first few thousand repeat too little, it is dropped.
/// Without one they are PLAIN, or DELTA_BINARY_PACKED for integers that a sample shows to be about as small that way.
class ChunkWriter {
 public:
  /// The arguments must outlive it. It holds a few times `page_bytes`.
  ChunkWriter(TaskMemory& memory, ChunkStore& store, const Leaf& leaf, std::size_t page_bytes);

  void write(LeafRows rows);
  /// Ends the last page. The chunk will be at `offset`.
  [[nodiscard]] ColumnMetaData finish(std::int64_t offset);
  /// After finish().
  void copy_to(ByteWriter& out) const;

 private:
  /// How many rows to add before the size of the page is looked at again.
  [[nodiscard]] std::size_t rows_in_step(const LeafRows& rows) const;
  void add(const LeafRows& rows);
  [[nodiscard]] bool dictionary_pays() const;
  void judge_dictionary();
  /// Appends the first `count` values of the open page.
  void append_deltas(std::size_t count, GrowingBytes& out) const;
  [[nodiscard]] Encoding choose_encoding();
  void end_dictionary();
  void end_page();

  TaskMemory& memory_;
  ChunkStore& store_;
  const Leaf& leaf_;
  const std::size_t page_bytes_;

  // The open page. Levels have a byte each. Values are indices while there is a dictionary.
  std::size_t page_entries_ = 0;
  GrowingBytes repetitions_;
  GrowingBytes definitions_;
  std::unique_ptr<GrowingBytes> values_;
  std::optional<DictionaryBuilder> dictionary_;
  bool has_judged_dictionary_ = false;
  /// Of the pages that have no dictionary, once there has been one.
  std::optional<Encoding> encoding_;

  std::optional<ChunkStore::Piece> dictionary_page_;
  std::vector<ChunkStore::Piece> pages_;
  std::int64_t entries_ = 0;
  std::int64_t nulls_ = 0;
  ChunkBounds bounds_;
};

}  // namespace faro::detail::parquet
