#include "faro/detail/key_codec.hpp"

#include <algorithm>

namespace faro::detail {
namespace {

constexpr std::uint8_t kEnd = 0;

bool needs_escape(char byte) { return static_cast<std::uint8_t>(byte) <= kTextEscape; }

}  // namespace

std::size_t count_escapes(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, needs_escape));
}

char* store_ended_text(char* at, std::string_view text) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const char* from = text.data();
  const char* const end = from + text.size();
  for (; end - from >= 8; from += 8, at += 8) {
    const auto word = load<std::uint64_t>(from);
    if (((word - (kTextEscape + 1) * kEachByte) & ~word & 0x80 * kEachByte) != 0) break;
    store(at, word);
  }
  for (; from != end; ++from) {
    if (needs_escape(*from)) *at++ = kTextEscape;
    *at++ = static_cast<char>(*from + needs_escape(*from));
  }
  *at = kEnd;
  return at + 1;
}

char* copy_unescaped(char* into, std::string_view escaped) {
  for (std::size_t at = 0; at < escaped.size(); ++at)
    *into++ = escaped[at] == kTextEscape ? static_cast<char>(escaped[++at] - 1) : escaped[at];
  return into;
}

void write_ended_text(ByteWriter& out, std::string_view text) {
  while (true) {
    const std::string_view plain(text.begin(), std::ranges::find_if(text, needs_escape));
    out.append(plain);
    if (plain.size() == text.size()) break;
    out.append_bits(kTextEscape);
    out.append_bits(static_cast<std::uint8_t>(text[plain.size()] + 1));
    text.remove_prefix(plain.size() + 1);
  }
  out.append_bits(kEnd);
}

void read_ended_text(ByteReader& in, bool inverted, std::string& text) {
  const std::uint8_t mask = inverted ? 0xFF : 0;
  const auto next = [&] { return static_cast<std::uint8_t>(in.take_bits<std::uint8_t>() ^ mask); };
  text.clear();
  for (std::uint8_t byte = next(); byte != kEnd; byte = next()) {
    text += static_cast<char>(byte == kTextEscape ? next() - 1 : byte);
  }
}

}  // namespace faro::detail
