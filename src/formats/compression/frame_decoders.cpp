#include <bzlib.h>
#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>

#include <new>
#include <utility>

#include "base/errors.hpp"
#include "formats/compression/decoder.hpp"

namespace faro::detail {
namespace {

/// Drives a library that decodes a frame a piece at a time, and charges the task for the library's memory.
class FrameDecoder : public Decoder {
 protected:
  struct Step {
    std::size_t consumed_bytes = 0;
    std::size_t produced_bytes = 0;
    bool ends_frame = false;
    /// Why the data is damaged, if it is.
    std::string_view fault = {};
  };

  FrameDecoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input, std::string_view codec)
      : Decoder(std::move(input)), memory_(memory), codec_(codec) {}

  [[nodiscard]] bool is_in_frame() const { return is_in_frame_; }

  void charge_window(std::size_t bytes) {
    if (bytes <= window_bytes_) return;
    try {
      window_ = {};
      window_ = memory_.reserve_unspillable(bytes);
    } catch (const Error& error) {
      fail(kOutOfMemory, "{}: its {} window does not fit in memory: {}", input().name(), codec_, error.what());
    }
    window_bytes_ = bytes;
  }

  bool at_end() override { return !is_in_frame_ && input().unread().empty(); }

 private:
  virtual Step step(std::string_view from, std::span<char> into) = 0;

  std::size_t decode_some(std::span<char> into) final {
    const Step taken = step(input().unread(is_in_frame_ ? 1 : kMagicBytes), into);
    input().consume(taken.consumed_bytes);
    if (!taken.fault.empty()) input().refuse(codec_, fmt::format("damaged ({})", taken.fault));
    is_in_frame_ = !taken.ends_frame;
    if (is_in_frame_ && taken.consumed_bytes == 0 && taken.produced_bytes == 0) input().refuse(codec_, "cut short");
    return taken.produced_bytes;
  }

  TaskMemory& memory_;
  const std::string_view codec_;
  Buffer window_;
  std::size_t window_bytes_ = 0;
  bool is_in_frame_ = false;
};

class ZstdDecoder final : public FrameDecoder {
 public:
  ZstdDecoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input)
      : FrameDecoder(memory, std::move(input), "zstd"), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
    // The pool decides which windows fit, not zstd's default limit.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  Step step(std::string_view from, std::span<char> into) override {
    ZSTD_inBuffer in{from.data(), from.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    // zstd allocates a frame's window at its header, but one call touches little of it, so this is soon enough.
    charge_window(ZSTD_sizeof_DCtx(context_.get()));
    return {in.pos, out.pos, result == 0, ZSTD_isError(result) != 0 ? ZSTD_getErrorName(result) : ""};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
};

class XzDecoder final : public FrameDecoder {
 public:
  XzDecoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input) : FrameDecoder(memory, std::move(input), "xz") {}
  ~XzDecoder() override { lzma_end(&stream_); }

 private:
  bool at_end() override {
    // The format allows zeros between its streams.
    while (!is_in_frame() && input().unread().starts_with('\0')) input().consume(1);
    return FrameDecoder::at_end();
  }

  Step step(std::string_view from, std::span<char> into) override {
    // With a limit of one byte, liblzma says what a block needs before it allocates that.
    if (!is_in_frame() && lzma_stream_decoder(&stream_, 1, 0) != LZMA_OK) throw std::bad_alloc();
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(from.data());
    stream_.avail_in = from.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    stream_.avail_out = into.size();
    lzma_ret result = LZMA_OK;
    while ((result = lzma_code(&stream_, LZMA_RUN)) == LZMA_MEMLIMIT_ERROR) {
      charge_window(lzma_memusage(&stream_));
      lzma_memlimit_set(&stream_, lzma_memusage(&stream_));
    }
    if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
    const bool is_good = result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR;
    return {from.size() - stream_.avail_in, into.size() - stream_.avail_out, result == LZMA_STREAM_END,
            is_good ? "" : "it does not decode, or its checksum differs"};
  }

  lzma_stream stream_ = LZMA_STREAM_INIT;
};

class Bzip2Decoder final : public FrameDecoder {
 public:
  Bzip2Decoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input)
      : FrameDecoder(memory, std::move(input), "bzip2") {
    // Its manual gives 3,700 kB for the largest blocks.
    charge_window(3700 * kKiB);
  }
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  Step step(std::string_view from, std::span<char> into) override {
    if (!is_in_frame()) {
      BZ2_bzDecompressEnd(&stream_);
      if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    }
    // The library only reads through this pointer.
    stream_.next_in = const_cast<char*>(from.data());
    stream_.avail_in = static_cast<unsigned>(from.size());
    stream_.next_out = into.data();
    stream_.avail_out = static_cast<unsigned>(into.size());
    const int result = BZ2_bzDecompress(&stream_);
    if (result == BZ_MEM_ERROR) throw std::bad_alloc();
    return {from.size() - stream_.avail_in, into.size() - stream_.avail_out, result == BZ_STREAM_END,
            result < 0 ? "it does not decode, or its checksum differs" : ""};
  }

  bz_stream stream_{};
};

class Lz4Decoder final : public FrameDecoder {
 public:
  Lz4Decoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input) : FrameDecoder(memory, std::move(input), "lz4") {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)) != 0) throw std::bad_alloc();
  }
  ~Lz4Decoder() override { LZ4F_freeDecompressionContext(context_); }

 private:
  /// The library holds a block as it is stored, and again decoded beside its history. The descriptor gives its size.
  static std::size_t window_bytes(std::string_view header) {
    constexpr std::size_t kBlockSizeOffset = 5;
    if (header.size() <= kBlockSizeOffset) return 0;
    const unsigned size_code = static_cast<unsigned char>(header[kBlockSizeOffset]) >> 4U & 7U;
    return 2 * (std::size_t{256} << 2 * size_code) + 128 * kKiB;
  }

  Step step(std::string_view from, std::span<char> into) override {
    if (!is_in_frame()) charge_window(window_bytes(from));
    Step taken{from.size(), into.size()};
    const std::size_t result =
        LZ4F_decompress(context_, into.data(), &taken.produced_bytes, from.data(), &taken.consumed_bytes, nullptr);
    taken.ends_frame = result == 0;
    if (LZ4F_isError(result) != 0) taken.fault = LZ4F_getErrorName(result);
    return taken;
  }

  LZ4F_dctx* context_ = nullptr;
};

}  // namespace

std::unique_ptr<ByteSource> make_frame_decoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input,
                                               InputCodec codec) {
  if (codec == InputCodec::kXz) return std::make_unique<XzDecoder>(memory, std::move(input));
  if (codec == InputCodec::kBzip2) return std::make_unique<Bzip2Decoder>(memory, std::move(input));
  if (codec == InputCodec::kLz4) return std::make_unique<Lz4Decoder>(memory, std::move(input));
  return std::make_unique<ZstdDecoder>(memory, std::move(input));
}

}  // namespace faro::detail
