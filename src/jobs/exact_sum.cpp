#include "jobs/exact_sum.hpp"

#include <fmt/format.h>

#include <cstddef>

namespace faro::detail {
namespace {

constexpr int kBinDigits = 19;
constexpr std::uint64_t kBinBase = 10'000'000'000'000'000'000U;

// The numbers of bins. The first two are below that of any digit.
constexpr std::uint32_t kNoBin = 0;
constexpr std::uint32_t kZerosBin = 8;
constexpr std::uint32_t kUnitsBin = 1U << 30;
/// It counts the positive infinities, and the one below it the negative ones.
constexpr std::uint32_t kInfinityBin = 1U << 31;

int exponent_of(std::uint32_t bin) { return static_cast<int>(bin - kUnitsBin) * kBinDigits; }

Int128 with_sign(Uint128 magnitude, bool negative) {
  return negative ? -static_cast<Int128>(magnitude) : static_cast<Int128>(magnitude);
}

/// Leaves every bin but the first from 0 up to kBinBase, so that the first has the sign of the sum.
template <class Bins>
void carry(Bins& bins) {
  for (std::size_t index = bins.size() - 1; index > 0; --index) {
    Int128 carried = bins[index] / kBinBase;
    if (carried * kBinBase > bins[index]) --carried;
    bins[index] -= carried * kBinBase;
    bins[index - 1] += carried;
  }
}

}  // namespace

void ExactSum::add(const Decimal& number) {
  if (number.digits == 0) return add_to_bin(kZerosBin, 0);
  if (number.exponent == 0 && number.digits < kBinBase) {
    return add_to_bin(kUnitsBin, with_sign(number.digits, number.negative));
  }
  if (number.is_infinite()) {
    add_to_bin(kInfinityBin, number.negative ? 0 : 1);
    return add_to_bin(kInfinityBin - 1, number.negative ? 1 : 0);
  }
  const int shift = (number.exponent % kBinDigits + kBinDigits) % kBinDigits;
  std::uint32_t bin = kUnitsBin + static_cast<std::uint32_t>((number.exponent - shift) / kBinDigits);
  Uint128 scale = unsigned_power_of_ten(shift);
  Uint128 base = unsigned_power_of_ten(kBinDigits - shift);
  for (Uint128 rest = number.digits; rest != 0; ++bin, scale = 1, base = kBinBase) {
    const Uint128 higher = rest < base ? 0 : rest / base;
    add_to_bin(bin, with_sign((rest - higher * base) * scale, number.negative));
    rest = higher;
  }
}

void ExactSum::add(std::int64_t number) {
  if (top_.get() == kNoBin && number != 0) top_.set(kUnitsBin);
  if (top_.get() == kUnitsBin) return bins_[0].add(number);
  add_to_bin(number == 0 ? kZerosBin : kUnitsBin, number);
}

void ExactSum::merge(const ExactSum& other) {
  if (other.top_.get() == kNoBin) return;
  for (std::uint32_t index = 0; index < kBins; ++index) add_to_bin(other.top_.get() - index, other.bins_[index].get());
}

void ExactSum::add_to_bin(std::uint32_t bin, Int128 amount) {
  if (bin > top_.get()) {
    const std::uint32_t rise = bin - top_.get();
    for (std::uint32_t index = kBins; index-- > 0;) bins_[index].set(index >= rise ? bins_[index - rise].get() : 0);
    top_.set(bin);
  }
  if (const std::uint32_t index = top_.get() - bin; index < kBins) bins_[index].add(amount);
}

std::optional<Decimal> ExactSum::total() const {
  if (top_.get() == kNoBin) return std::nullopt;
  if (top_.get() == kZerosBin) return Decimal{};
  std::array<Int128, kBins> bins = {bins_[0].get(), bins_[1].get(), bins_[2].get()};
  if (top_.get() == kInfinityBin) {
    return bins[0] != 0 && bins[1] != 0 ? std::nullopt : std::optional(Decimal::infinity(bins[0] == 0));
  }
  if (bins[1] == 0 && bins[2] == 0) {
    return Decimal{static_cast<Uint128>(bins[0] < 0 ? -bins[0] : bins[0]), exponent_of(top_.get()), bins[0] < 0};
  }

  carry(bins);
  const bool negative = bins[0] < 0;
  if (negative) {
    for (Int128& bin : bins) bin = -bin;
    carry(bins);
  }
  const std::string text =
      fmt::format("{}.{:019}{:019}", bins[0], static_cast<std::uint64_t>(bins[1]), static_cast<std::uint64_t>(bins[2]));
  const Decimal sum = Decimal::parse(text.substr(0, text.find_last_not_of('0') + 1)).value();
  return Decimal{sum.digits, sum.exponent + exponent_of(top_.get()), negative};
}

}  // namespace faro::detail
