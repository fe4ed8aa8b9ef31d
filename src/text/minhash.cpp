#include "text/minhash.hpp"

#include <cmath>

#include "base/errors.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

/// A permutation multiplies one half of a shingle's hash by an odd number. Neighbours take different halves, so that
/// two shingles are confused only if all their 64 bits agree.
constexpr auto kMultipliers = [] {
  Minima multipliers{};
  for (std::size_t index = 0; index < kMinima; ++index)
    multipliers[index] = static_cast<std::uint32_t>(mix(index, 1) | 1);
  return multipliers;
}();

/// Two parts of digests that come from different minima are equal this often.
constexpr double kChanceOfClash = 1.0 / 16;
/// Bands are as long as they can be while a pair at the threshold shares a bucket this often.
constexpr double kLeastChanceOfBucket = 0.95;

/// `Narrow` and `Wide` are one vector, in lanes of 32 and of 64 bits.
template <class Narrow, class Wide>
[[gnu::always_inline]] inline void lower_minima(Hashes shingles, Minima& minima) {
  constexpr std::size_t kVectors = 4;
  for (std::size_t first = 0; first < kMinima; first += kVectors * sizeof(Narrow) / sizeof(std::uint32_t)) {
    Narrow least[kVectors];    // NOLINT(*-avoid-c-arrays): a template's argument would lose the vector's size
    Narrow factors[kVectors];  // NOLINT(*-avoid-c-arrays)
    std::memcpy(least, &minima[first], sizeof least);
    std::memcpy(factors, &kMultipliers[first], sizeof factors);
    for (const std::uint64_t shingle : shingles) {
      const auto halves = reinterpret_cast<Narrow>(Wide{} + shingle);
      for (std::size_t vector = 0; vector < kVectors; ++vector) {
        const Narrow value = halves * factors[vector];
        const Narrow before = least[vector];
        least[vector] = value < before ? value : before;
      }
    }
    std::memcpy(&minima[first], least, sizeof least);
  }
}

void lower_with_128_bits(Hashes shingles, Minima& minima) {
  using Narrow [[gnu::vector_size(16)]] = std::uint32_t;
  using Wide [[gnu::vector_size(16)]] = std::uint64_t;
  lower_minima<Narrow, Wide>(shingles, minima);
}

#if defined(__x86_64__)
[[gnu::target("avx2")]] void lower_with_256_bits(Hashes shingles, Minima& minima) {
  using Narrow [[gnu::vector_size(32)]] = std::uint32_t;
  using Wide [[gnu::vector_size(32)]] = std::uint64_t;
  lower_minima<Narrow, Wide>(shingles, minima);
}

[[gnu::target("avx512f")]] void lower_with_512_bits(Hashes shingles, Minima& minima) {
  using Narrow [[gnu::vector_size(64)]] = std::uint32_t;
  using Wide [[gnu::vector_size(64)]] = std::uint64_t;
  lower_minima<Narrow, Wide>(shingles, minima);
}
#endif

double chance_of_match(double similarity) { return similarity + (1 - similarity) * kChanceOfClash; }

}  // namespace

const std::vector<LowerMinima>& minima_kernels() {
  static const std::vector<LowerMinima> kernels = [] {
    std::vector<LowerMinima> usable;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) usable.push_back(lower_with_512_bits);
    if (__builtin_cpu_supports("avx2")) usable.push_back(lower_with_256_bits);
#endif
    usable.push_back(lower_with_128_bits);
    return usable;
  }();
  return kernels;
}

std::size_t checked_ngram(int words) {
  if (words < 1 || std::cmp_greater(words, NgramScanner::kMostLength))
    fail(kBadUsage, "an n-gram has from 1 to {} words, and not {}", NgramScanner::kMostLength, words);
  return static_cast<std::size_t>(words);
}

MinHash::MinHash(double threshold, int ngram) : ngram_(checked_ngram(ngram)) {
  constexpr double kLeastThreshold = 0.3;
  if (!(threshold >= kLeastThreshold && threshold <= 1))
    fail(kBadUsage, "the threshold is a similarity from {} to 1, and not {}", kLeastThreshold, threshold);
  while (band_size_ > 1 && chance_of_bucket(threshold) < kLeastChanceOfBucket) --band_size_;
  least_matches_ = static_cast<std::size_t>(std::lround(kMinima * chance_of_match(threshold)));
  constexpr double kDeviationsInMargin = 1.75;
  const double variance = kMinima * chance_of_match(threshold) * (1 - chance_of_match(threshold));
  margin_ = std::min(static_cast<std::size_t>(std::lround(kDeviationsInMargin * std::sqrt(variance))),
                     kMinima - least_matches_);
}

std::optional<Signature> MinHash::signature_of(std::string_view text) const {
  const LowerMinima lower = minima_kernels().front();
  Minima minima;
  minima.fill(std::numeric_limits<std::uint32_t>::max());
  NgramScanner scanner(text);
  while (scanner.next()) lower(scanner.ngrams(ngram_), minima);
  if (scanner.words() == 0) return std::nullopt;
  if (scanner.words() < ngram_) lower(std::array{scanner.whole_text()}, minima);
  Signature signature{};
  for (std::size_t band = 0; band < Signature::kBands; ++band) {
    std::uint64_t bucket = band;
    for (const std::uint32_t minimum : std::span(minima).subspan(band * band_size_, band_size_))
      bucket = mix(bucket + minimum);
    signature.buckets[band] = bucket - Signature::band_of(bucket) + band;
  }
  // A minimum's high bits are mostly zeros, and its low bits depend on few of the shingle's.
  for (std::size_t index = 0; index < kMinima; ++index)
    signature.digest[index / 16] |= std::uint64_t{minima[index] * 0x9E3779B1U >> 28} << 4 * (index % 16);
  return signature;
}

bool MinHash::are_similar(const Signature::Digest& one, const Signature::Digest& other, bool is_crowded) const {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  std::uint64_t counts = 0;
  for (std::size_t word = 0; word < one.size(); ++word) {
    std::uint64_t differs = one[word] ^ other[word];
    differs |= differs >> 2;
    differs |= differs >> 1;
    counts += (differs & kEachByte) + (differs >> 4 & kEachByte);
  }
  std::size_t matches = kMinima;
  for (; counts != 0; counts >>= 8) matches -= counts & 0xFF;
  return matches >= least_matches_ + (is_crowded ? margin_ : 0);
}

double MinHash::chance_of_bucket(double similarity) const {
  return 1 - std::pow(1 - std::pow(similarity, band_size_), Signature::kBands);
}

double MinHash::chance_of_link(double similarity) const {
  const double match = chance_of_match(similarity);
  double passes = 0;
  double ways = 1;
  for (std::size_t misses = 0; misses <= kMinima - least_matches_; ++misses) {
    passes += ways * std::pow(match, kMinima - misses) * std::pow(1 - match, misses);
    ways *= static_cast<double>(kMinima - misses) / static_cast<double>(misses + 1);
  }
  return chance_of_bucket(similarity) * passes;
}

}  // namespace faro::detail
