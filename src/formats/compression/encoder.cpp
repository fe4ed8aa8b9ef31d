#include "formats/compression/encoder.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include <cstdint>
#include <new>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

using namespace std::string_view_literals;

/// From the SAM specification, 4.1.2. Every block starts as this one does, up to its size.
constexpr std::string_view kEmptyBgzfBlock =
    "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0"sv;
constexpr std::string_view kEmptyZstdFrame = "\x28\xb5\x2f\xfd\x20\0\x01\0\0"sv;

class PlainEncoder final : public Encoder {
 public:
  [[nodiscard]] std::size_t piece_bytes() const override { return 256 * kKiB; }
  std::string_view encode(std::string_view piece) override { return piece; }
};

class BgzfEncoder final : public Encoder {
 public:
  explicit BgzfEncoder(TaskMemory& memory)
      : state_(memory.reserve(kStateBytes)),
        blocks_(memory.allocate(kBlocks * kMostBlockBytes)),
        compressor_(libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor) {
    if (!compressor_) throw std::bad_alloc();
  }

  [[nodiscard]] std::size_t piece_bytes() const override { return kBlocks * kTextBytes; }

  std::string_view encode(std::string_view piece) override {
    char* end = blocks_.data();
    for (std::size_t at = 0; at < piece.size(); at += kTextBytes) end = encode_block(piece.substr(at, kTextBytes), end);
    return {blocks_.data(), end};
  }

 private:
  /// The default of gzip and bgzip.
  static constexpr int kLevel = 6;
  static constexpr std::size_t kStateBytes = 704 * kKiB;
  static constexpr std::size_t kBlocks = 4;
  static constexpr std::size_t kMostBlockBytes = 64 * kKiB;
  /// As bgzip has it: this much fits a block even if it cannot be compressed.
  static constexpr std::size_t kTextBytes = 0xFF00;
  static constexpr std::size_t kSizeOffset = 16;
  static constexpr std::size_t kHeaderBytes = 18;
  static constexpr std::size_t kTrailerBytes = 8;

  char* encode_block(std::string_view text, char* block) {
    const std::size_t deflated =
        libdeflate_deflate_compress(compressor_.get(), text.data(), text.size(), block + kHeaderBytes,
                                    kMostBlockBytes - kHeaderBytes - kTrailerBytes);
    ensure(deflated != 0, "a BGZF block has room for its text");
    kEmptyBgzfBlock.copy(block, kSizeOffset);
    store(block + kSizeOffset, static_cast<std::uint16_t>(kHeaderBytes + deflated + kTrailerBytes - 1));
    char* const trailer = block + kHeaderBytes + deflated;
    store<std::uint32_t>(trailer, libdeflate_crc32(0, text.data(), text.size()));
    store(trailer + sizeof(std::uint32_t), static_cast<std::uint32_t>(text.size()));
    return trailer + kTrailerBytes;
  }

  Buffer state_;
  Buffer blocks_;
  std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor_;
};

class ZstdEncoder final : public Encoder {
 public:
  explicit ZstdEncoder(TaskMemory& memory)
      : state_(memory.reserve(kStateBytes)),
        frame_(memory.allocate(ZSTD_compressBound(kTextBytes))),
        context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  [[nodiscard]] std::size_t piece_bytes() const override { return kTextBytes; }

  std::string_view encode(std::string_view piece) override {
    const std::size_t size = ZSTD_compress2(context_.get(), frame_.data(), frame_.size(), piece.data(), piece.size());
    if (ZSTD_isError(size) != 0) fail(kInternal, "zstd cannot compress the output: {}", ZSTD_getErrorName(size));
    return {frame_.data(), size};
  }

 private:
  /// At the default level.
  static constexpr std::size_t kStateBytes = 1408 * kKiB;
  static constexpr std::size_t kTextBytes = 512 * kKiB;

  Buffer state_;
  Buffer frame_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(TaskMemory& memory, Compression compression) {
  if (compression == Compression::kGzip) return std::make_unique<BgzfEncoder>(memory);
  if (compression == Compression::kZstd) return std::make_unique<ZstdEncoder>(memory);
  return std::make_unique<PlainEncoder>();
}

std::string_view end_of_file(Compression compression) {
  return compression == Compression::kGzip ? kEmptyBgzfBlock : compression == Compression::kZstd ? kEmptyZstdFrame : "";
}

std::string_view suffix_of(Compression compression) {
  return compression == Compression::kGzip ? ".gz" : compression == Compression::kZstd ? ".zst" : "";
}

Compression compression_named_by(std::string_view path) {
  if (path.ends_with(".gz") || path.ends_with(".bgz")) return Compression::kGzip;
  return path.ends_with(".zst") ? Compression::kZstd : Compression::kNone;
}

}  // namespace faro::detail
