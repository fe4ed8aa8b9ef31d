#pragma once

#include <array>
#include <bit>

#include "base/unaligned.hpp"
#include "columns/data_type.hpp"

namespace faro::detail {

/// A sum of doubles that is the same in whatever order and grouping they are added. All zero bytes are an empty one.
///
/// The binary places are cut into bins of 64, at fixed positions. Each bin adds up the bits that fall in it, and never
/// carries. The highest bin that any term reached is kept, and the two below: at least 64 places beyond the last of the
/// largest term. The result is rounded once.
class DoubleSum {
 public:
  void add(double term) {
    const auto bits = std::bit_cast<std::uint64_t>(term);
    const unsigned exponent = bits >> kFractionBits & kSpecialExponent;
    const std::uint64_t fraction = bits & (kLeadingBit - 1);
    if (exponent == kSpecialExponent) {
      specials_ |= fraction != 0 ? kPositiveInfinity | kNegativeInfinity
                   : term > 0    ? kPositiveInfinity
                                 : kNegativeInfinity;
      return;
    }
    const unsigned place = std::max(exponent, 1U);
    const Uint128 shifted = Uint128{exponent == 0 ? fraction : fraction | kLeadingBit} << place % 64;
    const Int128 sign = -static_cast<Int128>(bits >> 63);
    const unsigned bin = place / 64 + kBins;
    if (bin > top_) raise_to(bin);
    add_to_bin(bin, (static_cast<Int128>(shifted >> 64) ^ sign) - sign);
    add_to_bin(bin - 1, (Int128{static_cast<std::uint64_t>(shifted)} ^ sign) - sign);
  }

  /// Adds both halves of the exact product.
  void add_product(double left, double right);
  void merge(const DoubleSum& other);

  [[nodiscard]] double total() const;
  /// Doubles that add up to the sum, with no rounding to speak of.
  [[nodiscard]] std::array<double, 3> parts() const;

 private:
  static constexpr unsigned kBins = 3;
  static constexpr int kFractionBits = 52;
  static constexpr std::uint64_t kLeadingBit = std::uint64_t{1} << kFractionBits;
  static constexpr unsigned kSpecialExponent = 0x7FF;
  /// A NaN counts as both.
  static constexpr std::uint8_t kPositiveInfinity = 1;
  static constexpr std::uint8_t kNegativeInfinity = 2;

  void raise_to(unsigned bin);
  void add_to_bin(unsigned bin, Int128 amount) {
    if (const unsigned index = top_ - bin; index < kBins) bins_[index].add(amount);
  }

  /// The highest first.
  std::array<Unaligned<Int128>, kBins> bins_{};
  /// The number of the highest bin.
  std::uint8_t top_ = 0;
  std::uint8_t specials_ = 0;
};

}  // namespace faro::detail
