#include "text/words.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <utility>

#include "base/ascii.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

constexpr std::uint64_t kLetterFactor = 0x9E3779B97F4A7C15;
constexpr std::uint64_t kWordFactor = 0xD1342543DE82EF95;
/// Unicode's longest decomposition has 18 characters.
constexpr std::size_t kMostFoldedCharacters = 32;

/// A letter or a digit in lower case, or zero for any other ASCII.
constexpr auto kFoldedAscii = [] {
  std::array<std::uint8_t, 128> folded{};
  for (std::uint8_t byte = 0; byte < 128; ++byte) {
    if (is_letter(byte) || is_digit(byte)) folded[byte] = byte | 0x20;
  }
  return folded;
}();

constexpr auto kWordFactorPowers = [] {
  std::array<std::uint64_t, NgramScanner::kMostLength + 1> powers{1};
  for (std::size_t power = 1; power < powers.size(); ++power) powers[power] = powers[power - 1] * kWordFactor;
  return powers;
}();

using CodeRanges = std::initializer_list<std::pair<std::int32_t, std::int32_t>>;

bool is_in(std::int32_t code, CodeRanges ranges) {
  return std::ranges::any_of(ranges, [code](const auto& range) { return range.first <= code && code <= range.second; });
}

/// Combining diacritics, the optional points of Hebrew and Arabic, and the voicing marks of kana. The marks of other
/// scripts spell vowels.
bool is_accent(std::int32_t code) {
  return is_in(code, {{0x300, 0x36F},
                      {0x591, 0x5BD},
                      {0x5BF, 0x5C7},
                      {0x64B, 0x65F},
                      {0x1AB0, 0x1AFF},
                      {0x1DC0, 0x1DFF},
                      {0x20D0, 0x20FF},
                      {0x3099, 0x309A}});
}

/// Thai, kana, and the ideographs of the basic plane and of the two that are set aside for them.
bool is_own_word(std::int32_t code) {
  return is_in(code, {{0xE00, 0xE7F}, {0x3005, 0x30FF}, {0x31F0, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x3FFFF}});
}

std::uint64_t with_letter(std::uint64_t hash, std::uint64_t letter) {
  return (std::rotl(hash, 29) ^ letter) * kLetterFactor;
}

}  // namespace

std::uint64_t* WordScanner::end_word(std::uint64_t* out) {
  if (hash_ != 0) *out++ = std::exchange(hash_, 0);
  return out;
}

std::uint64_t* WordScanner::take_ascii(std::uint64_t* out, std::size_t most_bytes) {
  const char* at = rest_.data();
  std::uint64_t hash = hash_;
  // No branch could predict where words end.
  for (const char* const end = at + std::min(rest_.size(), most_bytes); at != end && (*at & 0x80) == 0; ++at) {
    const std::uint64_t letter = kFoldedAscii[static_cast<std::uint8_t>(*at)];
    const std::uint64_t goes_on = 0 - static_cast<std::uint64_t>(letter != 0);
    *out = hash;
    out += static_cast<std::size_t>((hash & ~goes_on) != 0);
    hash = with_letter(hash, letter) & goes_on;
  }
  hash_ = hash;
  rest_.remove_prefix(static_cast<std::size_t>(at - rest_.data()));
  return out;
}

std::uint64_t* WordScanner::take_character(std::uint64_t* out) {
  constexpr auto kFolding = UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
  constexpr std::uint64_t kBeyondUnicode = 0x110000;
  std::int32_t given = 0;
  const utf8proc_ssize_t size =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest_.data()), std::ssize(rest_), &given);
  if (size <= 0) hash_ = with_letter(hash_, kBeyondUnicode + static_cast<std::uint8_t>(rest_.front()));
  rest_.remove_prefix(size <= 0 ? 1 : static_cast<std::size_t>(size));
  if (size <= 0) return out;
  // The signs for service and trade marks would fold to letters, and change the word that they follow.
  if (given == 0x2120 || given == 0x2122) return end_word(out);
  std::array<std::int32_t, kMostFoldedCharacters> folded;
  const auto count = static_cast<std::size_t>(
      utf8proc_decompose_char(given, folded.data(), folded.size(), static_cast<utf8proc_option_t>(kFolding), nullptr));
  for (const std::int32_t code : std::span(folded).first(std::min(count, folded.size()))) {
    if (is_accent(code)) continue;
    // The categories of letters, marks and numbers come first.
    if (utf8proc_category(code) > UTF8PROC_CATEGORY_NO) {
      out = end_word(out);
    } else if (is_own_word(code)) {
      out = end_word(out);
      *out++ = with_letter(0, static_cast<std::uint64_t>(code));
    } else {
      hash_ = with_letter(hash_, static_cast<std::uint64_t>(code));
    }
  }
  return out;
}

std::size_t WordScanner::next(std::uint64_t* words) {
  std::uint64_t* out = words;
  // This leaves room for what one character and the end of the text may add.
  for (const std::uint64_t* const full = words + kMostWords - kMostFoldedCharacters - 2;
       out < full && !rest_.empty();) {
    out = (rest_.front() & 0x80) != 0 ? take_character(out) : take_ascii(out, 2 * static_cast<std::size_t>(full - out));
  }
  return static_cast<std::size_t>((rest_.empty() ? end_word(out) : out) - words);
}

bool NgramScanner::next() {
  std::uint64_t* const block = sums_.data() + kMostLength + 1;
  if (words_ == 0) block[-1] = 0;
  // Only the sums that have been set are moved.
  const std::size_t kept = std::min<std::uint64_t>(words_, kMostLength) + 1;
  std::memmove(block - kept, block + block_words_ - kept, kept * sizeof *block);
  block_words_ = scanner_.next(block);
  std::uint64_t sum = block[-1];
  for (std::uint64_t& word : std::span(block, block_words_)) word = sum = sum * kWordFactor + mix(word);
  words_ += block_words_;
  return block_words_ != 0;
}

Hashes NgramScanner::ngrams(std::size_t length) {
  if (words_ < length) return {};
  const std::size_t count = std::min<std::uint64_t>(block_words_, words_ - length + 1);
  const std::uint64_t* const ends = sums_.data() + kMostLength + 1 + block_words_ - count;
  const std::uint64_t* const starts = ends - length;
  const std::uint64_t power = kWordFactorPowers[length];
  for (std::size_t index = 0; index < count; ++index) ngrams_[index] = mix(ends[index] - starts[index] * power);
  return {ngrams_.data(), count};
}

std::uint64_t NgramScanner::whole_text() const { return mix(sums_[kMostLength]); }

}  // namespace faro::detail
