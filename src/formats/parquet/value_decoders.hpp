// The encodings of a page's values. Each gives raw values, as Leaf describes them, and throws BadFile.
#pragma once

#include "formats/parquet/page_store.hpp"
#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {

/// Where byte arrays go as they are decoded.
struct TextRoom {
  Arena& arena;
  /// A decoder stops after the value that uses this up.
  std::size_t allowance = 0;

  [[nodiscard]] bool spend(std::size_t bytes) {
    allowance -= std::min(allowance, bytes);
    return allowance != 0;
  }
};

class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;
  /// Returns how many values it wrote to `raw`, which is from 1 to `count`, and `count` is at most kBatchRows.
  [[nodiscard]] virtual std::size_t read(char* raw, std::size_t count, TextRoom& room) = 0;
};

/// The values that a chunk's pages refer to by their indices. One that does not fit in memory is read from its file, a
/// value at a time.
class Dictionary {
 public:
  Dictionary(PageStore& store, const Leaf& leaf, PageStore::Page page, std::size_t count);

  /// As ValueDecoder::read(). Byte arrays may be views of the dictionary's own memory.
  [[nodiscard]] std::size_t look_up(std::span<const std::uint32_t> indices, char* raw, TextRoom& room) const;

 private:
  void index_byte_arrays(PageStore& store);
  [[nodiscard]] std::string_view byte_array_at(std::uint32_t index, Arena& arena) const;

  const Leaf& leaf_;
  PageStore::Page page_;
  const std::size_t count_;
  /// For byte arrays: where each one's length is in the page, and last the end.
  PageStore::Page starts_;
};

/// `dictionary` may be null. The arguments must outlive the result.
[[nodiscard]] std::unique_ptr<ValueDecoder> make_value_decoder(Encoding encoding, const Leaf& leaf, Extent values,
                                                               const Dictionary* dictionary, Windows windows);

}  // namespace faro::detail::parquet
