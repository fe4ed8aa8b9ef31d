#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "faro/detail/bytes.hpp"
#include "faro/record.hpp"
#include "formats/schema.hpp"
#include "formats/text_rules.hpp"

namespace faro::detail {

constexpr std::size_t kMatchedBytes = 16;

/// A bit for each of the kMatchedBytes at `bytes` that is `wanted`.
[[nodiscard]] inline unsigned match_bytes(const char* bytes, char wanted) {
#if defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(load<__m128i>(bytes), _mm_set1_epi8(wanted))));
#else
  unsigned bits = 0;
  for (std::size_t at = 0; at < kMatchedBytes; ++at) bits |= (bytes[at] == wanted ? 1U : 0U) << at;
  return bits;
#endif
}

/// Finds the fields in one pass. It leaves `fields` empty where a FieldParser has more to do: to decode, or to refuse.
inline void split_plain_fields(const Schema& schema, std::string_view text, PlainFields& fields) {
  const Format& format = schema.format();
  if (format.kind == Format::Kind::kJsonl || format.kind == Format::Kind::kFixed) return;
  const bool is_csv = format.kind == Format::Kind::kCsv;
  const bool has_limit = is_tabular(format) && schema.head().header;
  const char separator = format.separator;

  // The last block is moved back to end with the text, so a short text is copied to the end of a whole one.
  std::array<char, kMatchedBytes> padded{};
  const char* end = text.data() + text.size();
  if (text.size() < kMatchedBytes) {
    end = padded.data() + kMatchedBytes;
    copy_bytes(padded.data() + kMatchedBytes - text.size(), text);
  }
  std::size_t separators = 0;
  for (std::size_t at = 0; at < text.size(); at += kMatchedBytes) {
    const std::size_t moved = kMatchedBytes - std::min(text.size() - at, kMatchedBytes);
    const char* const block = end - (text.size() - at + moved);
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
