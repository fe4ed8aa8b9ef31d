#include "formats/compression/compressed_frames.hpp"

#include <zstd.h>

#include <array>
#include <optional>

#include "faro/detail/bytes.hpp"
#include "formats/compression/file_type.hpp"

namespace faro::detail {
namespace {

bool is_skippable_zstd(std::uint32_t magic) {
  return (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/// RFC 8878, 3.1.1.1: the magic, the descriptor, and the fields whose sizes the descriptor gives.
std::uint64_t zstd_header_bytes(unsigned descriptor) {
  constexpr std::array<std::uint64_t, 4> kDictionaryBytes{0, 1, 2, 4};
  const bool is_single_segment = (descriptor & 0x20U) != 0;
  const unsigned size_flag = descriptor >> 6U;
  const std::uint64_t size_bytes = size_flag != 0 ? 1U << size_flag : is_single_segment ? 1 : 0;
  return 5 + (is_single_segment ? 0 : 1) + kDictionaryBytes[descriptor & 3U] + size_bytes;
}

std::optional<std::uint64_t> zstd_frame_end(const TaskResources& task, File& file, std::uint64_t offset,
                                            std::string_view header) {
  constexpr std::size_t kBlockHeaderBytes = 3;
  constexpr std::uint32_t kRunLengthBlock = 1;
  constexpr std::uint64_t kChecksumBytes = 4;
  if (is_skippable_zstd(load<std::uint32_t>(header.data()))) return offset + 8 + load<std::uint32_t>(header.data() + 4);

  const auto descriptor = static_cast<unsigned char>(header[4]);
  offset += zstd_header_bytes(descriptor);
  for (bool is_last = false; !is_last;) {
    task.throw_if_cancelled();
    std::array<char, sizeof(std::uint32_t)> bytes{};
    if (file.read_at(offset, {bytes.data(), kBlockHeaderBytes}) != kBlockHeaderBytes) return std::nullopt;
    const auto block = load<std::uint32_t>(bytes.data());
    // A hole in a damaged file would be walked three bytes at a time.
    if (block == 0) return std::nullopt;
    is_last = (block & 1U) != 0;
    offset += kBlockHeaderBytes + ((block >> 1U & 3U) == kRunLengthBlock ? 1 : block >> 3U);
  }
  return offset + ((descriptor & 4U) != 0 ? kChecksumBytes : 0);
}

}  // namespace

std::vector<std::uint64_t> find_frame_starts(const TaskResources& task, File& file, std::uint64_t spacing) {
  std::vector<std::uint64_t> starts;
  std::array<char, kMagicBytes> bytes{};
  const std::string_view header(bytes.data(), bytes.size());
  for (std::optional<std::uint64_t> offset = 0; offset && file.read_at(*offset, bytes) == bytes.size();) {
    task.throw_if_cancelled();
    if (!is_bgzf(header) && codec_shown_by(header) != InputCodec::kZstd) break;
    if (*offset >= (starts.empty() ? 0 : starts.back()) + spacing) starts.push_back(*offset);
    offset = is_bgzf(header) ? *offset + load<std::uint16_t>(&bytes[kMagicBytes - 2]) + 1
                             : zstd_frame_end(task, file, *offset, header);
  }
  return starts;
}

}  // namespace faro::detail
