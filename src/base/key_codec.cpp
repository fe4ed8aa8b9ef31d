#include "faro/detail/key_codec.hpp"

#include <algorithm>

namespace faro::detail {
namespace {

// A zero ends the text, so 0 and 1 inside it become 1 1 and 1 2, which keeps their order.
constexpr std::uint8_t kEnd = 0;
constexpr std::uint8_t kEscape = 1;

}  // namespace

void write_ended_text(ByteWriter& out, std::string_view text) {
  while (true) {
    const auto* const special =
        std::find_if(text.begin(), text.end(), [](char byte) { return static_cast<std::uint8_t>(byte) <= kEscape; });
    const auto plain_size = static_cast<std::size_t>(special - text.begin());
    out.append(text.substr(0, plain_size));
    if (special == text.end()) break;
    out.append_bits(kEscape);
    out.append_bits(static_cast<std::uint8_t>(*special + 1));
    text.remove_prefix(plain_size + 1);
  }
  out.append_bits(kEnd);
}

void read_ended_text(ByteReader& in, bool inverted, std::string& text) {
  const std::uint8_t mask = inverted ? 0xFF : 0;
  const auto next = [&] { return static_cast<std::uint8_t>(in.take_bits<std::uint8_t>() ^ mask); };
  text.clear();
  for (std::uint8_t byte = next(); byte != kEnd; byte = next()) {
    text += static_cast<char>(byte == kEscape ? next() - 1 : byte);
  }
}

}  // namespace faro::detail
