#include "storage/frame_codec.hpp"

#include <zstd.h>

#include <memory>
#include <new>
#include <vector>

#include "base/errors.hpp"
#include "storage/frame.hpp"

namespace faro::detail {
namespace {

/// Higher levels cost more time than they save on any disk or link.
constexpr int kLevel = 1;

template <class Context>
auto owned(Context* context, std::size_t (*free)(Context*)) {
  if (context == nullptr) throw std::bad_alloc();
  return std::unique_ptr<Context, decltype(free)>(context, free);
}

std::span<char> compressed_frame_buffer() {
  thread_local std::vector<char> buffer(kFrameBytes);
  return buffer;
}

}  // namespace

std::string_view compress_frame(std::string_view raw) {
  thread_local const auto context = owned(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const std::span<char> into = compressed_frame_buffer();
  // Given less room than the input takes, zstd fails exactly when compressing does not pay.
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), into.data(), raw.size() - 1, raw.data(), raw.size(), kLevel);
  return ZSTD_isError(size) != 0 ? std::string_view() : std::string_view(into.data(), size);
}

void decompress_frame(std::string_view stored, std::span<char> raw) {
  thread_local const auto context = owned(ZSTD_createDCtx(), ZSTD_freeDCtx);
  char* const copy = compressed_frame_buffer().data();
  stored.copy(copy, stored.size());
  if (ZSTD_decompressDCtx(context.get(), raw.data(), raw.size(), copy, stored.size()) != raw.size()) {
    throw CorruptData("a frame does not decompress to its stated size");
  }
}

}  // namespace faro::detail
