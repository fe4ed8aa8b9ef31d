#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace faro::tool {

constexpr std::size_t kInlineBufferBytes = 2048;

/// Bytes that are built for one record or group. As a local variable it allocates only for a long one.
using Buffer = fmt::basic_memory_buffer<char, kInlineBufferBytes>;

[[nodiscard]] inline std::string_view view_of(const Buffer& buffer) { return {buffer.data(), buffer.size()}; }

inline void assign(Buffer& buffer, std::string_view bytes) {
  buffer.clear();
  buffer.append(bytes);
}

inline void append_whole(std::uint64_t number, Buffer& out) {
  constexpr std::size_t kLongest = 20;
  const std::size_t size = out.size();
  out.reserve(size + kLongest);
  out.resize(static_cast<std::size_t>(std::to_chars(out.data() + size, out.data() + size + kLongest, number).ptr -
                                      out.data()));
}

/// So that the order of the bytes is that of the numbers.
template <class Unsigned>
void append_big_endian(Unsigned number, Buffer& out) {
  for (int shift = 8 * (sizeof number - 1); shift >= 0; shift -= 8) out.push_back(static_cast<char>(number >> shift));
}

}  // namespace faro::tool
