#include "sort/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace faro::detail {
namespace {

using Entries = std::span<SortEntry>;

constexpr std::size_t kInsertionLimit = 24;
/// This many entries and their spares stay in the second-level cache.
constexpr std::size_t kCachedEntries = 16 * 1024;
/// 2,048 counters and their write positions stay in the caches.
constexpr int kMostDigitBits = 11;
constexpr int kMostCachedDigitBits = 10;
/// A large range is cut into buckets of about this many bits' worth of entries, if its prefixes are dense.
constexpr int kBucketBits = 8;
/// Two digits have this many more bits than the count, so that few entries share both, even in text.
constexpr int kSpareBits = 7;
constexpr std::size_t kEntriesInCacheLine = 4;

void insertion_sort(Entries entries) {
  for (std::size_t next = 1; next < entries.size(); ++next) {
    const SortEntry entry = entries[next];
    std::size_t at = next;
    for (; at > 0 && entries[at - 1].prefix > entry.prefix; --at) entries[at] = entries[at - 1];
    entries[at] = entry;
  }
}

/// Digits are taken from the top of the range that the prefixes span, so that no pass is spent on bits that they share.
struct PrefixRange {
  explicit PrefixRange(Entries entries) : least(entries.front().prefix) {
    std::uint64_t most = least;
    for (const SortEntry& entry : entries) {
      least = std::min(least, entry.prefix);
      most = std::max(most, entry.prefix);
    }
    bits = static_cast<int>(std::bit_width(most - least));
  }

  std::uint64_t least;
  int bits;
};

template <class Counter>
void turn_counts_into_starts(std::span<Counter> counters) {
  Counter total = 0;
  for (Counter& counter : counters) total += std::exchange(counter, total);
}

/// Orders by the two top digits, the lower first, and then mends what they leave. Sorting each bucket of one digit
/// instead would mispredict a branch for most entries.
void sort_in_cache(Entries entries, SortEntry* spare) {
  if (entries.size() <= kInsertionLimit) return insertion_sort(entries);
  const PrefixRange range(entries);
  if (range.bits == 0) return;
  const int bits = std::min({kMostCachedDigitBits, (static_cast<int>(std::bit_width(entries.size())) + kSpareBits) / 2,
                             (range.bits + 1) / 2});
  const int shift = std::max(0, range.bits - 2 * bits);
  const std::size_t values = std::size_t{1} << bits;
  const auto digits = [least = range.least, shift](const SortEntry& entry) { return (entry.prefix - least) >> shift; };

  std::array<std::uint16_t, 2 << kMostCachedDigitBits> counters;
  std::fill_n(counters.begin(), 2 * values, 0);
  const std::span<std::uint16_t> low(counters.data(), values);
  const std::span<std::uint16_t> high(counters.data() + values, values);
  for (const SortEntry& entry : entries) {
    ++low[digits(entry) & (values - 1)];
    ++high[digits(entry) >> bits];
  }
  turn_counts_into_starts(low);
  turn_counts_into_starts(high);
  for (const SortEntry& entry : entries) spare[low[digits(entry) & (values - 1)]++] = entry;
  for (const SortEntry& entry : Entries(spare, entries.size())) entries[high[digits(entry) >> bits]++] = entry;

  for (std::size_t end = 1; end < entries.size(); ++end) {
    if (entries[end - 1].prefix <= entries[end].prefix) continue;
    const std::uint64_t shared = digits(entries[end]);
    std::size_t begin = end - 1;
    while (begin > 0 && digits(entries[begin - 1]) == shared) --begin;
    while (end < entries.size() && digits(entries[end]) == shared) ++end;
    sort_in_cache(entries.subspan(begin, end - begin), spare);
  }
}

/// Sorts `from` into `result`, which is `from` or `other`.
void radix_sort(Entries from, SortEntry* other, SortEntry* result) {
  const auto move_to_result = [&] {
    if (result != from.data()) std::ranges::copy(from, result);
  };
  if (from.size() <= kCachedEntries) {
    // The move comes first, since it brings both into the cache in order.
    move_to_result();
    return sort_in_cache({result, from.size()}, result == other ? from.data() : other);
  }
  const PrefixRange range(from);
  if (range.bits == 0) return move_to_result();

  const int bits = std::min({kMostDigitBits, static_cast<int>(std::bit_width(from.size())) - kBucketBits, range.bits});
  const auto digit = [least = range.least, shift = range.bits - bits](const SortEntry& entry) {
    return (entry.prefix - least) >> shift;
  };

  std::array<std::uint32_t, 1 << kMostDigitBits> counters{};
  const std::span<std::uint32_t> ends(counters.data(), std::size_t{1} << bits);
  for (const SortEntry& entry : from) ++ends[digit(entry)];
  turn_counts_into_starts(ends);
  for (const SortEntry& entry : from) {
    SortEntry* const to = other + ends[digit(entry)]++;
    *to = entry;
    // The processor follows too few streams to do this by itself.
    __builtin_prefetch(reinterpret_cast<const char*>(to) + kEntriesInCacheLine * sizeof entry, 1);
  }
  for (std::size_t begin = 0; const std::size_t end : ends) {
    if (end != begin) radix_sort({other + begin, end - begin}, from.data() + begin, result + begin);
    begin = end;
  }
}

}  // namespace

void sort_by_prefix(Entries entries, SortEntry* spare) {
  if (entries.size() <= kCachedEntries) return sort_in_cache(entries, spare);
  radix_sort(entries, spare, entries.data());
}

}  // namespace faro::detail
