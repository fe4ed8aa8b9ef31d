// Everything that faro spills or shuffles is a run of frames. docs/formats.md gives the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/checksum.hpp"
#include "base/config.hpp"
#include "base/sizes.hpp"

namespace faro::detail {

/// The most that a frame's records take, unless it holds just one. Such a large frame is never compressed.
constexpr std::size_t kFrameBytes = 64 * kKiB;

constexpr std::uint8_t kFrameVersion = 1;

/// Stored as it lies in memory, before the frame's bytes.
struct FrameHeader {
  std::uint8_t version = kFrameVersion;
  Codec codec = Codec::kNone;
  std::uint16_t records = 0;
  std::uint32_t partition = 0;
  std::uint32_t stored_bytes = 0;
  std::uint32_t raw_bytes = 0;
  std::uint64_t checksum = 0;

  /// Covers the other fields and the stored bytes, which may come in two pieces.
  [[nodiscard]] std::uint64_t compute_checksum(std::string_view head, std::string_view tail = {}) const {
    const std::string_view fields(reinterpret_cast<const char*>(this), offsetof(FrameHeader, checksum));
    return detail::checksum(detail::checksum(0, fields), head, tail);
  }
};
static_assert(sizeof(FrameHeader) == 24, "the header has no padding");

}  // namespace faro::detail
