// The compression of pages. Everything here is for one task, and throws BadFile for data that does not decode.
#pragma once

#include "formats/parquet/metadata.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;
struct libdeflate_compressor;

namespace faro::detail::parquet {

[[nodiscard]] std::string_view name_of(PageCodec codec);

class PageDecompressor {
 public:
  PageDecompressor(TaskMemory& memory, SpillFile& spill) : memory_(memory), spill_(spill) {}

  /// `stored` is in memory, and must fill `into` exactly.
  void decompress(PageCodec codec, std::string_view stored, std::span<char> into);
  /// For a page that is too large for that. It appends `size` bytes to the spill file, a piece at a time.
  void spill(PageCodec codec, Extent stored, std::uint64_t size);

 private:
  [[nodiscard]] bool decompress_zstd(std::string_view stored, std::span<char> into);

  TaskMemory& memory_;
  SpillFile& spill_;
  Buffer zstd_charge_;
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
};

class PageCompressor {
 public:
  /// `codec` is none, Snappy, gzip or zstd.
  PageCompressor(TaskMemory& memory, PageCodec codec);

  [[nodiscard]] PageCodec codec() const { return codec_; }
  /// The result lasts until the next call, and as long as `page`.
  [[nodiscard]] std::string_view compress(std::string_view page);

 private:
  const PageCodec codec_;
  GrowingBytes output_;
  Buffer charge_;
  std::shared_ptr<ZSTD_CCtx_s> zstd_;
  std::shared_ptr<libdeflate_compressor> gzip_;
};

/// The libraries of Snappy and LZ4 decode a block only when all of it is in memory. These append one to `spill`, and
/// use `buffer` for its latest bytes.
void spill_snappy_block(Cursor& in, std::uint64_t size, std::span<char> buffer, SpillFile& spill);
void spill_lz4_block(Cursor& in, std::uint64_t size, std::span<char> buffer, SpillFile& spill);

}  // namespace faro::detail::parquet
