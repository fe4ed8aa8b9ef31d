#include "formats/parquet/page_codecs.hpp"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include "formats/compression/decoder.hpp"

namespace faro::detail::parquet {
namespace {

constexpr const char* kDoesNotDecompress = "a page does not decompress to its stated size";
constexpr std::size_t kSpillPieceBytes = 512 * kKiB;
/// The encodings have taken out most of what a higher level would find.
constexpr int kZstdLevel = 1;

class ExtentSource final : public ByteSource {
 public:
  explicit ExtentSource(Extent extent) : rest_(extent) {}

  std::size_t read(std::span<char> into) override {
    into = into.first(std::min<std::uint64_t>(into.size(), rest_.size));
    rest_.read(0, into);
    rest_ = rest_.after(into.size());
    return into.size();
  }

 private:
  Extent rest_;
};

class BrotliDecoder final : public Decoder {
 public:
  /// The library's window has at most 16 MiB, and is no larger than twice the output.
  BrotliDecoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input, std::uint64_t size)
      : Decoder(std::move(input)),
        window_(memory.reserve_unspillable(std::min<std::uint64_t>(2 * size, 16 * kMiB) + 256 * kKiB)),
        state_(BrotliDecoderCreateInstance(nullptr, nullptr, nullptr), BrotliDecoderDestroyInstance) {
    if (!state_) throw std::bad_alloc();
  }

 private:
  bool at_end() override { return BrotliDecoderIsFinished(state_.get()) != 0; }

  std::size_t decode_some(std::span<char> into) override {
    const std::string_view unread = input().unread();
    std::size_t unread_bytes = unread.size();
    std::size_t room = into.size();
    const auto* from = reinterpret_cast<const std::uint8_t*>(unread.data());
    auto* to = reinterpret_cast<std::uint8_t*>(into.data());
    const BrotliDecoderResult result =
        BrotliDecoderDecompressStream(state_.get(), &unread_bytes, &from, &room, &to, nullptr);
    input().consume(unread.size() - unread_bytes);
    require_sound(result != BROTLI_DECODER_RESULT_ERROR, kDoesNotDecompress);
    require_sound(result != BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT || !unread.empty(), kDoesNotDecompress);
    return into.size() - room;
  }

  Buffer window_;
  std::unique_ptr<BrotliDecoderState, decltype(&BrotliDecoderDestroyInstance)> state_;
};

/// Decodes gzip, zstd or Brotli into `buffer`, and gives `take` each filling of it.
void decode_stream(TaskMemory& memory, PageCodec codec, Extent stored, std::uint64_t size, std::span<char> buffer,
                   const std::function<void(std::string_view)>& take) {
  if (codec != PageCodec::kGzip && codec != PageCodec::kZstd && codec != PageCodec::kBrotli)
    throw BadFile(fmt::format("it is compressed with {}, which faro does not read", name_of(codec)));
  try {
    auto input = std::make_unique<DecoderInput>(memory, std::make_unique<ExtentSource>(stored), "a page");
    const std::unique_ptr<ByteSource> decoder =
        codec == PageCodec::kGzip   ? make_gzip_decoder(memory, std::move(input), false)
        : codec == PageCodec::kZstd ? make_frame_decoder(memory, std::move(input), InputCodec::kZstd)
                                    : std::make_unique<BrotliDecoder>(memory, std::move(input), size);
    for (; size != 0; size -= buffer.size()) {
      buffer = buffer.first(std::min<std::uint64_t>(buffer.size(), size));
      require_sound(decoder->read(buffer) == buffer.size(), kDoesNotDecompress);
      take({buffer.data(), buffer.size()});
    }
    char surplus = 0;
    require_sound(decoder->read({&surplus, 1}) == 0, kDoesNotDecompress);
  } catch (const Error& error) {
    if (error.kind() != kBadData) throw;
    refuse_damage(error.what());
  }
}

/// Is given a block, and its size once it is decoded.
using VisitBlock = std::function<void(Extent, std::uint64_t)>;

/// Hadoop puts two big-endian sizes before each block. Returns whether they add up.
bool for_each_hadoop_block(Extent stored, std::uint64_t size, const VisitBlock& visit) {
  std::array<char, 8> sizes{};
  while (stored.size >= sizes.size()) {
    stored.read(0, sizes);
    stored = stored.after(sizes.size());
    const std::uint32_t decoded_bytes = swap_bytes(load<std::uint32_t>(sizes.data()));
    const std::uint32_t stored_bytes = swap_bytes(load<std::uint32_t>(sizes.data() + 4));
    if (decoded_bytes > size || stored_bytes > stored.size) return false;
    if (visit) visit(stored.slice(0, stored_bytes), decoded_bytes);
    stored = stored.after(stored_bytes);
    size -= decoded_bytes;
  }
  return stored.size == 0 && size == 0;
}

/// Some writers gave a bare block the number of Hadoop's framing.
void for_each_lz4_block(PageCodec codec, Extent stored, std::uint64_t size, const VisitBlock& visit) {
  if (codec == PageCodec::kLz4 || !for_each_hadoop_block(stored, size, nullptr)) return visit(stored, size);
  for_each_hadoop_block(stored, size, visit);
}

bool is_lz4(PageCodec codec) { return codec == PageCodec::kLz4 || codec == PageCodec::kHadoopLz4; }

}  // namespace

std::string_view name_of(PageCodec codec) {
  constexpr std::array kNames = {"none", "snappy", "gzip", "LZO", "brotli", "lz4 (Hadoop)", "zstd", "lz4"};
  const auto index = static_cast<std::size_t>(codec);
  return index < kNames.size() ? kNames[index] : "an unknown codec";
}

void PageDecompressor::decompress(PageCodec codec, std::string_view stored, std::span<char> into) {
  if (codec == PageCodec::kSnappy) {
    std::size_t size = 0;
    require_sound(snappy::GetUncompressedLength(stored.data(), stored.size(), &size) && size == into.size() &&
                      snappy::RawUncompress(stored.data(), stored.size(), into.data()),
                  kDoesNotDecompress);
  } else if (codec == PageCodec::kZstd) {
    require_sound(decompress_zstd(stored, into), kDoesNotDecompress);
  } else if (is_lz4(codec)) {
    char* to = into.data();
    for_each_lz4_block(codec, Extent::of(stored), into.size(), [&](Extent block, std::uint64_t size) {
      const int made = LZ4_decompress_safe(block.memory + block.offset, std::exchange(to, to + size),
                                           static_cast<int>(block.size), static_cast<int>(size));
      require_sound(made == static_cast<int>(size), kDoesNotDecompress);
    });
  } else {
    decode_stream(memory_, codec, Extent::of(stored), into.size(), into, [](std::string_view) {});
  }
}

bool PageDecompressor::decompress_zstd(std::string_view stored, std::span<char> into) {
  if (!zstd_) {
    zstd_ = {ZSTD_createDCtx(), ZSTD_freeDCtx};
    if (!zstd_) throw std::bad_alloc();
    zstd_charge_ = memory_.reserve(ZSTD_sizeof_DCtx(zstd_.get()));
  }
  return ZSTD_decompressDCtx(zstd_.get(), into.data(), into.size(), stored.data(), stored.size()) == into.size();
}

void PageDecompressor::spill(PageCodec codec, Extent stored, std::uint64_t size) {
  const Buffer buffer = memory_.allocate(kSpillPieceBytes);
  const Windows windows{&memory_, Windows::kMostBytes};
  if (codec == PageCodec::kSnappy) {
    Cursor in(stored, windows);
    spill_snappy_block(in, size, buffer.as<char>(), spill_);
  } else if (is_lz4(codec)) {
    for_each_lz4_block(codec, stored, size, [&](Extent block, std::uint64_t block_size) {
      Cursor in(block, windows);
      spill_lz4_block(in, block_size, buffer.as<char>(), spill_);
    });
  } else {
    decode_stream(memory_, codec, stored, size, buffer.as<char>(),
                  [this](std::string_view piece) { spill_.append(piece); });
  }
}

PageCompressor::PageCompressor(TaskMemory& memory, PageCodec codec) : codec_(codec), output_(memory) {
  // Neither library says beforehand what it takes. At these levels it is under this.
  constexpr std::size_t kContextBytes = 1536 * kKiB;
  constexpr int kGzipLevel = 6;
  if (codec != PageCodec::kZstd && codec != PageCodec::kGzip) return;
  charge_ = memory.reserve(kContextBytes);
  if (codec == PageCodec::kZstd) zstd_ = {ZSTD_createCCtx(), ZSTD_freeCCtx};
  if (codec == PageCodec::kGzip) gzip_ = {libdeflate_alloc_compressor(kGzipLevel), libdeflate_free_compressor};
  if (!zstd_ && !gzip_) throw std::bad_alloc();
}

std::string_view PageCompressor::compress(std::string_view page) {
  if (codec_ == PageCodec::kNone) return page;
  output_.clear(4 * kMiB);
  std::size_t size = zstd_   ? ZSTD_compressBound(page.size())
                     : gzip_ ? libdeflate_gzip_compress_bound(gzip_.get(), page.size())
                             : snappy::MaxCompressedLength(page.size());
  char* const to = output_.extend(size);
  if (zstd_) {
    size = ZSTD_compressCCtx(zstd_.get(), to, size, page.data(), page.size(), kZstdLevel);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  } else if (gzip_) {
    size = libdeflate_gzip_compress(gzip_.get(), page.data(), page.size(), to, size);
  } else {
    snappy::RawCompress(page.data(), page.size(), to, &size);
  }
  return {to, size};
}

}  // namespace faro::detail::parquet
