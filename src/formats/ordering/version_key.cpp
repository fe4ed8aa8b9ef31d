// A version is a series of pairs: bytes that are not digits, then a number, which is 0 where it is missing. Names
// are compared without their file suffixes first, and then whole. The coreutils manual has the rules, under "Version
// sort ordering".
#include "formats/ordering/version_key.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace faro::detail {
namespace {

enum NameClass { kEmpty, kDot, kDotDot, kHidden, kOrdinary };

constexpr int kTildeRank = 0;
constexpr int kEndOfTextRank = 1;
/// Four more bytes give the count.
constexpr std::uint32_t kManyDigits = 0xFF;

/// A tilde is lower than the end of the text; then come letters, then the rest. Leaving out digits makes room.
constexpr auto kRanks = [] {
  std::array<std::uint8_t, 256> ranks{};
  int next = kEndOfTextRank + 1;
  for (const bool letters : {true, false}) {
    for (int byte = 0; std::uint8_t & rank : ranks) {
      if (is_letter(byte) == letters && !is_digit(byte)) rank = static_cast<std::uint8_t>(next++);
      ++byte;
    }
  }
  ranks['~'] = kTildeRank;
  return ranks;
}();

NameClass class_of(FilteredText text) {
  if (text.empty()) return kEmpty;
  if (!text.take_if('.')) return kOrdinary;
  if (text.empty()) return kDot;
  return text.take_if('.') && text.empty() ? kDotDot : kHidden;
}

/// Takes one match of \.[A-Za-z~][A-Za-z0-9~]*, if the text starts with it.
bool take_extension(FilteredText& text) {
  FilteredText rest = text;
  const auto at_letter = [&] { return is_letter(rest.peek()) || rest.peek() == '~'; };
  if (!rest.take_if('.') || !at_letter()) return false;
  while (at_letter() || is_digit(rest.peek())) rest.take();
  text = rest;
  return true;
}

/// The extensions that end the text.
FilteredText suffix_of(FilteredText text) {
  FilteredText suffix = text;
  while (!text.empty()) {
    if (take_extension(text)) continue;
    text.take();
    suffix = text;
  }
  return suffix;
}

void add_number(FilteredText& text, KeyBytes key) {
  while (text.take_if('0')) {
  }
  std::uint32_t digits = 0;
  for (FilteredText ahead = text; is_digit(ahead.peek()); ahead.take()) ++digits;
  key.add(static_cast<std::uint8_t>(std::min(digits, kManyDigits)));
  if (digits >= kManyDigits) key.add(digits);
  for (; digits != 0; --digits) key.add_byte(text.take());
}

void add_pairs(FilteredText text, KeyBytes key) {
  do {
    while (!text.empty() && !is_digit(text.peek())) key.add(kRanks[static_cast<std::size_t>(text.take())]);
    key.add_byte(kEndOfTextRank);
    add_number(text, key);
  } while (!text.empty());
  key.add_byte(kEndOfTextRank);
}

}  // namespace

void add_version_key(FilteredText text, KeyBytes key) {
  key.add_byte(class_of(text));
  const FilteredText suffix = suffix_of(text);
  add_pairs(text.up_to(suffix), key);
  // Of two names that tie so far, one without a suffix is the lower, so it need not be written again.
  key.add_byte(suffix.empty() ? 0 : 1);
  if (!suffix.empty()) add_pairs(text, key);
}

}  // namespace faro::detail
