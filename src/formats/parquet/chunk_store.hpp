#pragma once

#include "columns/column.hpp"
#include "formats/parquet/page_codecs.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail::parquet {

/// Holds the finished pages of a row group, which come in any order of columns, until they can be written one column
/// after another. What does not fit in a part of the task's share goes to scratch. For one task.
class ChunkStore {
 public:
  /// A page and its header.
  struct Piece {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t uncompressed_size = 0;
  };

  ChunkStore(const TaskResources& task, PageCodec codec);

  [[nodiscard]] PageCodec codec() const { return compressor_.codec(); }
  /// An empty buffer, in which any column may put a page together.
  [[nodiscard]] GrowingBytes& start_page();
  /// Compresses the page, and fills in its header's sizes and checksum.
  [[nodiscard]] std::size_t stored_size(std::string_view page) { return compressor_.compress(page).size(); }
  [[nodiscard]] Piece add(PageHeader header, std::string_view page);
  void copy(const Piece& piece, ByteWriter& out);
  void clear();

 private:
  const TaskResources& task_;
  const std::size_t most_held_bytes_;
  PageCompressor compressor_;
  GrowingBytes page_;
  SpillFile spill_;
  /// The pieces that follow those in the file.
  GrowingBytes held_;
};

}  // namespace faro::detail::parquet
