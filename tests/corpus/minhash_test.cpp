#include "text/minhash.hpp"

#include <gtest/gtest.h>

#include <random>

#include "corpus/words.hpp"

namespace faro::test {
namespace {

using namespace detail;

std::vector<std::uint64_t> ngrams_in(std::string_view text, std::size_t length = 1) {
  std::vector<std::uint64_t> all;
  for (NgramScanner scanner(text); scanner.next();) std::ranges::copy(scanner.ngrams(length), std::back_inserter(all));
  return all;
}

TEST(Words, DoNotDependOnCaseAccentsPunctuationOrSpaces) {
  EXPECT_EQ(ngrams_in("  «ÉTÉ», Straße—ﬁn\u00a0co\u00adop №5\n"), ngrams_in("e\u0301te strasse fin coop no5"));
  EXPECT_EQ(ngrams_in("ΟΔΌΣ Ёж"), ngrams_in("οδος еж"));
  EXPECT_EQ(ngrams_in("Faro™"), ngrams_in("faro"));
  EXPECT_EQ(ngrams_in("です").size(), 2);
  EXPECT_NE(ngrams_in("a b"), ngrams_in("ab"));
  EXPECT_NE(ngrams_in("किम"), ngrams_in("काम"));
  EXPECT_NE(ngrams_in("caf\xe9"), ngrams_in("caf\xe8"));
  EXPECT_TRUE(ngrams_in("?! …").empty());
}

TEST(Words, AreSingleCharactersInScriptsWithoutSpaces) {
  EXPECT_EQ(ngrams_in("faro很快、です。ไทย"), ngrams_in("faro 很 快 で す ไ ท ย"));
  EXPECT_EQ(ngrams_in("한국어 단어").size(), 2);
}

TEST(Words, MakeTheSameNgramsWhereverTheBlocksEnd) {
  for (const std::size_t length : {1U, 5U, 64U}) {
    const std::vector<std::uint64_t> all = ngrams_in(words_from(0, 1500), length);
    ASSERT_EQ(all.size(), 1501 - length);
    for (std::size_t first = 0; first < all.size(); ++first) {
      const std::string text = words_from(first, length);
      NgramScanner alone(text);
      ASSERT_TRUE(alone.next());
      ASSERT_FALSE(alone.next());
      ASSERT_EQ(alone.whole_text(), all[first]) << length << ' ' << first;
    }
  }
}

TEST(Words, FitTheirBlocksForAnyBytes) {
  std::mt19937 random(3);
  const std::array<std::string_view, 7> pieces = {"a", " ", "\ufdfa", "很", "\xff", "\xe5", "\u0301"};
  for (int round = 0; round < 200; ++round) {
    std::string text;
    for (const auto kinds = 2 + random() % (pieces.size() - 1); text.size() < 4000;)
      text += pieces.at(random() % kinds);
    std::vector<std::uint64_t> block(WordScanner::kMostWords);
    std::size_t words = 0;
    WordScanner scanner(text);
    while (const std::size_t count = scanner.next(block.data())) {
      ASSERT_LE(count, block.size());
      words += count;
    }
    EXPECT_EQ(ngrams_in(fmt::format("{0} {0}", text)).size(), 2 * words);
  }
}

TEST(MinHash, IsTheSameOnEveryProcessor) {
  const std::vector<std::uint64_t> shingles = ngrams_in(words_from(0, 99));
  std::set<Minima> results;
  for (const LowerMinima lower : minima_kernels()) {
    Minima minima;
    minima.fill(~0U);
    lower(shingles, minima);
    EXPECT_EQ(std::set(minima.begin(), minima.end()).size(), kMinima);
    results.insert(minima);
  }
  EXPECT_EQ(results.size(), 1);
}

/// The share of pairs that are linked. Their texts have 200 shingles between them.
double share_found(const MinHash& minhash, int percent, int pairs) {
  const auto shared = 2 * static_cast<std::uint64_t>(percent);
  int found = 0;
  for (std::uint64_t first = 0; first < 1000 * static_cast<std::uint64_t>(pairs); first += 1000) {
    const std::string start = words_from(first, shared + 4);
    const Signature one = minhash.signature_of(start + words_from(first + 300, (200 - shared) / 2)).value();
    const Signature other = minhash.signature_of(start + words_from(first + 600, (200 - shared) / 2)).value();
    const bool shares_bucket = !std::ranges::equal(one.buckets, other.buckets, std::not_equal_to());
    found += shares_bucket && minhash.are_similar(one.digest, other.digest) ? 1 : 0;
  }
  return static_cast<double>(found) / pairs;
}

// docs/corpus.md has the table that this prints.
TEST(MinHash, FindsPairsAsOftenAsItSays) {
  const MinHash usual(0.8, 5);
  for (int percent = 50; percent <= 100; percent += 5) {
    const double share = share_found(usual, percent, 2000);
    fmt::print("{:.2f}: {:.2f}% of pairs\n", percent / 100.0, 100 * share);
    EXPECT_NEAR(share, usual.chance_of_link(percent / 100.0), 0.04) << percent;
    EXPECT_TRUE(percent > 60 || share <= 0.001) << percent;
    EXPECT_TRUE(percent < 90 || share >= 0.99) << percent;
  }
  EXPECT_GE(share_found(MinHash(0.5, 5), 62, 300), 0.99);
  EXPECT_LE(share_found(MinHash(0.95, 5), 88, 300), 0.01);
}

}  // namespace
}  // namespace faro::test
