#pragma once

#include "formats/parquet/leaf_rows.hpp"
#include "formats/parquet/packed_integers.hpp"
#include "formats/parquet/value_decoders.hpp"

namespace faro::detail::parquet {

/// Reads one column chunk, a page at a time. For one task. It throws BadFile.
///
/// Where rows may have any size, it decodes a run of them ahead, up to a limit in bytes. A batch then has as many rows
/// as the shortest run.
class LeafReader {
 public:
  /// `leaf` and the file must outlive it.
  LeafReader(PageStore& store, const Leaf& leaf, const ColumnChunk& chunk, Extent file, std::size_t run_bytes);

  [[nodiscard]] static bool decodes_ahead(const Leaf& leaf) {
    return leaf.is_byte_array() || leaf.max_repetition != 0 || leaf.width > sizeof(Int128);
  }

  [[nodiscard]] const Leaf& leaf() const { return leaf_; }
  /// The rows that are left of the run.
  [[nodiscard]] std::size_t rows_ahead() const { return run_.rows; }
  /// How many of the next `rows` take() can give at once, which is at least one.
  [[nodiscard]] std::size_t prepare(std::size_t rows);
  /// They last as long as the arena's content, and until the next prepare().
  [[nodiscard]] LeafRows take(std::size_t rows, Arena& arena);
  /// Before any other call.
  void skip(std::uint64_t rows, Arena& arena);
  /// After the row group's last row.
  void require_end();

 private:
  /// Stops after the row that uses up `allowance` bytes.
  [[nodiscard]] LeafRows decode(std::size_t rows, std::size_t allowance, Arena& arena);
  /// How many of the entries whose levels are at hand come before the start of `rows` further rows.
  [[nodiscard]] std::size_t entries_before_row(std::size_t rows) const;
  void reserve(LeafRows& run, std::size_t& capacity, std::size_t entries, Arena& arena) const;
  /// Returns how many of the entries it has added.
  [[nodiscard]] std::size_t add_entries(LeafRows& run, std::size_t entries, TextRoom& room);
  /// False at the end of the chunk.
  [[nodiscard]] bool read_levels();
  /// Returns the next data page's header and bytes. It loads a dictionary that it passes.
  [[nodiscard]] std::pair<PageHeader, Extent> next_page();
  void open_page(const PageHeader& header, Extent stored);

  PageStore& store_;
  const Leaf& leaf_;
  const PageCodec codec_;
  const std::size_t run_bytes_;
  /// From the next page to the end of the file, since old writers understated a chunk's size.
  Extent unread_;
  /// The entries of the pages that have not been opened, and those of the open page whose levels have not been read.
  std::uint64_t chunk_entries_;
  std::size_t page_entries_ = 0;

  std::optional<Dictionary> dictionary_;
  PageStore::Page page_;
  HybridDecoder definition_decoder_;
  HybridDecoder repetition_decoder_;
  /// The decoder is made for the page's first value, since a page of nulls may have nothing for it to read.
  Encoding encoding_ = Encoding::kPlain;
  Extent encoded_values_;
  std::unique_ptr<ValueDecoder> value_decoder_;

  std::array<std::uint8_t, kBatchRows> definitions_{};
  std::array<std::uint8_t, kBatchRows> repetitions_{};
  std::size_t next_level_ = 0;
  std::size_t end_level_ = 0;

  Arena run_arena_;
  LeafRows run_;
};

}  // namespace faro::detail::parquet
