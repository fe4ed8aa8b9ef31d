// A text as a series of hashes, of its words or of their n-grams. The hashes are the same on every processor.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace faro::detail {

using Hashes = std::span<const std::uint64_t>;

/// Splits a text into words, without regard to case, accents, punctuation or spaces. Each Chinese, Japanese or Thai
/// character is a word, and a byte that is not UTF-8 is a letter. For one thread.
class WordScanner {
 public:
  static constexpr std::size_t kMostWords = 512;

  explicit WordScanner(std::string_view text) : rest_(text) {}

  /// Writes the hashes of up to kMostWords more words, and returns how many. That is zero only at the end.
  [[nodiscard]] std::size_t next(std::uint64_t* words);

 private:
  /// Each goes on from `out`, and returns the end of the words that it has finished.
  std::uint64_t* take_ascii(std::uint64_t* out, std::size_t most_bytes);
  std::uint64_t* take_character(std::uint64_t* out);
  std::uint64_t* end_word(std::uint64_t* out);

  std::string_view rest_;
  /// Of the word that is being read. Zero between words.
  std::uint64_t hash_ = 0;
};

/// Gives a text's n-grams of words, for any n up to a limit, a block of words at a time. For one thread.
class NgramScanner {
 public:
  static constexpr std::size_t kMostLength = 64;

  explicit NgramScanner(std::string_view text) : scanner_(text) {}

  /// Moves to the next block. False at the end.
  [[nodiscard]] bool next();
  /// The n-grams that end in this block. They last until the next call.
  [[nodiscard]] Hashes ngrams(std::size_t length);

  /// How many words there have been.
  [[nodiscard]] std::uint64_t words() const { return words_; }
  /// At the end of a text of no more than kMostLength words: the n-gram of them all.
  [[nodiscard]] std::uint64_t whole_text() const;

 private:
  WordScanner scanner_;
  std::uint64_t words_ = 0;
  std::size_t block_words_ = 0;
  /// A polynomial of all the words so far, after each of the last kMostLength + 1 before the block, and each in it. An
  /// n-gram's hash follows from the difference of two.
  std::array<std::uint64_t, kMostLength + 1 + WordScanner::kMostWords> sums_;
  std::array<std::uint64_t, WordScanner::kMostWords> ngrams_;
};

}  // namespace faro::detail
