#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "faro/detail/bytes.hpp"
#include "faro/record.hpp"
#include "formats/text/schema.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {

using TextBlock [[gnu::vector_size(16)]] = std::uint64_t;
constexpr std::size_t kMatchedBytes = sizeof(TextBlock);

/// A bit for each byte that is `wanted`.
[[nodiscard]] inline unsigned match_bytes(TextBlock block, char wanted) {
#if defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(std::bit_cast<__m128i>(block), _mm_set1_epi8(wanted))));
#else
  const auto bytes = std::bit_cast<std::array<char, kMatchedBytes> >(block);
  unsigned bits = 0;
  for (std::size_t at = 0; at < kMatchedBytes; ++at) bits |= (bytes[at] == wanted ? 1U : 0U) << at;
  return bits;
#endif
}

/// A block that ends with `text`, which is shorter than one and not empty. It is made in registers, since the load of a
/// padded copy would wait for the stores.
[[nodiscard]] inline TextBlock short_block(std::string_view text) {
  const std::size_t size = text.size();
  // The word that starts so many bytes from the end, at its place in its half of the block. Words may overlap.
  const auto from_end = [&]<class Word>(Word, std::size_t bytes) {
    return std::uint64_t{load<Word>(&text[size - bytes])} << 8 * ((kMatchedBytes - bytes) % 8);
  };
  if (size >= 8) return TextBlock{from_end(std::uint64_t{}, size), from_end(std::uint64_t{}, 8)};
  if (size >= 4) return TextBlock{0, from_end(std::uint32_t{}, size) | from_end(std::uint32_t{}, 4)};
  return TextBlock{
      0, from_end(std::uint8_t{}, size) | from_end(std::uint8_t{}, size / 2 + 1) | from_end(std::uint8_t{}, 1)};
}

/// Finds the fields in one pass. It leaves `fields` empty where a FieldParser has more to do: to decode, or to refuse.
inline void split_plain_fields(const Schema& schema, std::string_view text, PlainFields& fields) {
  const Format& format = schema.format();
  if (format.kind == Format::Kind::kJsonl || format.kind == Format::Kind::kFixed || format.splits_at_blanks) return;
  const bool is_csv = format.kind == Format::Kind::kCsv;
  const bool has_limit = is_tabular(format) && schema.head().header;
  const char separator = format.separator;

  std::size_t separators = 0;
  for (std::size_t at = 0; at < text.size(); at += kMatchedBytes) {
    // The last block is moved back to end with the text.
    const std::size_t moved = kMatchedBytes - std::min(text.size() - at, kMatchedBytes);
    const TextBlock block = text.size() < kMatchedBytes ? short_block(text) : load<TextBlock>(&text[at - moved]);
    if (is_csv && match_bytes(block, '"') != 0) return;
    for (unsigned bits = match_bytes(block, separator) >> moved; bits != 0; bits &= bits - 1) {
      if (++separators > PlainFields::kMost) continue;
      fields.starts[separators] = static_cast<std::uint32_t>(at + static_cast<std::size_t>(std::countr_zero(bits)) + 1);
    }
    if (separators >= PlainFields::kMost && !is_csv && !has_limit) break;
  }
  if (has_limit && separators >= schema.head().columns) return;
  fields.are_all = separators < PlainFields::kMost;
  fields.count = std::min(separators + 1, PlainFields::kMost);
  if (fields.are_all) fields.starts[fields.count] = static_cast<std::uint32_t>(text.size() + 1);
}

}  // namespace faro::detail
