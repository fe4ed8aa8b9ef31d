#include "table/aggregates/double_sum.hpp"

#include <cmath>

namespace faro::detail {

void DoubleSum::add_product(double left, double right) {
  const double rounded = left * right;
  add(rounded);
  if (std::isfinite(rounded)) add(std::fma(left, right, -rounded));
}

void DoubleSum::merge(const DoubleSum& other) {
  specials_ |= other.specials_;
  if (other.top_ > top_) raise_to(other.top_);
  for (unsigned index = 0; index < kBins && other.top_ != 0; ++index)
    add_to_bin(other.top_ - index, other.bins_[index].get());
}

void DoubleSum::raise_to(unsigned bin) {
  const unsigned rise = bin - top_;
  for (unsigned index = kBins; index-- > 0;) bins_[index].set(index >= rise ? bins_[index - rise].get() : 0);
  top_ = static_cast<std::uint8_t>(bin);
}

double DoubleSum::total() const {
  if (specials_ == (kPositiveInfinity | kNegativeInfinity)) return std::numeric_limits<double>::quiet_NaN();
  if (specials_ != 0) return (specials_ == kPositiveInfinity ? 1 : -1) * std::numeric_limits<double>::infinity();

  // The sum as 256 bits, and then its magnitude.
  const Int128 middle = bins_[1].get() + (bins_[2].get() >> 64);
  auto high = static_cast<Uint128>(bins_[0].get() + (middle >> 64));
  Uint128 low = static_cast<Uint128>(middle) << 64 | static_cast<std::uint64_t>(bins_[2].get());
  const bool negative = high >> 127 != 0;
  if (negative) {
    low = -low;
    high = ~high + (low == 0 ? 1 : 0);
  }

  // The lowest bit of the lowest bin of all stands for two to the minus this.
  constexpr int kBias = 1075 + 64 * (kBins - 1);
  int exponent = 64 * (top_ - static_cast<int>(kBins) + 1) - kBias;
  for (; high != 0; high >>= 32, exponent += 32) {
    // Bits that are shifted out leave a mark, so that they still break a tie.
    low = high << 96 | low >> 32 | (static_cast<std::uint32_t>(low) != 0 ? 1 : 0);
  }
  const double magnitude = std::ldexp(static_cast<double>(low), exponent);
  return negative ? -magnitude : magnitude;
}

std::array<double, 3> DoubleSum::parts() const {
  std::array<double, 3> parts{};
  DoubleSum rest = *this;
  for (double& part : parts) rest.add(-(part = rest.total()));
  return parts;
}

}  // namespace faro::detail
