// MinHash with banding. Two texts agree in each minimum with the probability that is their Jaccard similarity.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "text/words.hpp"

namespace faro::detail {

constexpr std::size_t kMinima = 256;
using Minima = std::array<std::uint32_t, kMinima>;

/// Lowers each minimum to the least value that its permutation gives any of the shingles.
using LowerMinima = void (*)(Hashes shingles, Minima& minima);
/// Those that this processor can run, the fastest first. All give the same result.
[[nodiscard]] const std::vector<LowerMinima>& minima_kernels();

/// What stands for a text in the search for its near duplicates.
struct Signature {
  static constexpr std::size_t kBands = 20;
  /// Four bits of each minimum. Many short ones estimate a similarity better than a few long ones of the same size.
  using Digest = std::array<std::uint64_t, kMinima / 16>;

  /// Texts that share one are candidates. Its lowest bits are the number of its band.
  std::array<std::uint64_t, kBands> buckets;
  Digest digest;

  [[nodiscard]] static std::size_t band_of(std::uint64_t bucket) { return bucket % 32; }
};

/// The parameters that follow from a threshold. It is a value, which threads may share.
class MinHash {
 public:
  /// Throws Error for a threshold or a length that is out of range.
  MinHash(double threshold, int ngram);

  /// Empty for a text that has no words.
  [[nodiscard]] std::optional<Signature> signature_of(std::string_view text) const;
  /// Whether the estimated similarity reaches the threshold. Both digests may have been reordered in the same way.
  /// A text in a crowd is compared so often that chance would link it, so there the estimate must pass by a margin.
  [[nodiscard]] bool are_similar(const Signature::Digest& one, const Signature::Digest& other,
                                 bool is_crowded = false) const;

  /// How likely two texts of this similarity are to share a bucket and to pass are_similar().
  [[nodiscard]] double chance_of_link(double similarity) const;
  [[nodiscard]] std::size_t band_size() const { return band_size_; }

 private:
  [[nodiscard]] double chance_of_bucket(double similarity) const;

  std::size_t ngram_;
  std::size_t band_size_ = kMinima / Signature::kBands;
  /// Of the digests' parts.
  std::size_t least_matches_;
  std::size_t margin_;
};

/// Throws Error unless n-grams can have this many words.
[[nodiscard]] std::size_t checked_ngram(int words);

}  // namespace faro::detail
