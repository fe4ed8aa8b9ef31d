#include "sort/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/keys.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

using Entries = std::span<SortEntry>;

/// 2,048 counters and their write positions stay in the caches.
constexpr int kMostDigitBits = 11;
constexpr std::size_t kInsertionLimit = 24;
constexpr std::size_t kPrefixBytes = 8;
/// An entry's tag is how many bytes of its prefix are real, or this if the key goes on.
constexpr std::uint8_t kKeyContinues = kPrefixBytes + 1;

/// `to` is `from`, or does not overlap it.
void insertion_sort(const SortEntry* from, SortEntry* to, std::size_t count) {
  for (std::size_t next = 0; next < count; ++next) {
    const SortEntry entry = from[next];
    std::size_t at = next;
    for (; at > 0 && to[at - 1].prefix > entry.prefix; --at) to[at] = to[at - 1];
    to[at] = entry;
  }
}

/// Sorts `from` into `result`, which is `from` or `other`. The digit is the top of the range that the prefixes span,
/// so that no pass is spent on bits that they share.
void radix_sort(SortEntry* from, SortEntry* other, SortEntry* result, std::size_t count) {
  std::uint64_t least = from->prefix;
  std::uint64_t most = least;
  for (const SortEntry& entry : Entries(from, count)) {
    least = std::min(least, entry.prefix);
    most = std::max(most, entry.prefix);
  }
  if (least == most || count <= kInsertionLimit) return insertion_sort(from, result, count);

  const int bits = std::min(kMostDigitBits, static_cast<int>(std::bit_width(count)));
  const int shift = std::max(0, static_cast<int>(std::bit_width(most - least)) - bits);
  const auto digit = [=](const SortEntry& entry) { return (entry.prefix - least) >> shift; };

  std::array<std::uint32_t, 1 << kMostDigitBits> counters;
  const std::span<std::uint32_t> ends(counters.data(), ((most - least) >> shift) + 1);
  std::fill(ends.begin(), ends.end(), 0);
  for (const SortEntry& entry : Entries(from, count)) ++ends[digit(entry)];
  std::uint32_t total = 0;
  for (std::uint32_t& end : ends) total += std::exchange(end, total);
  for (const SortEntry& entry : Entries(from, count)) other[ends[digit(entry)]++] = entry;

  // Neighbouring small buckets share one insertion sort, in which no entry leaves its bucket.
  std::size_t unsorted = 0;
  std::size_t begin = 0;
  for (const std::size_t end : ends) {
    if (end - begin > kInsertionLimit) {
      insertion_sort(other + unsorted, result + unsorted, begin - unsorted);
      radix_sort(other + begin, from + begin, result + begin, end - begin);
      unsorted = end;
    }
    begin = end;
  }
  insertion_sort(other + unsorted, result + unsorted, count - unsorted);
}

std::string_view key_after(const SortEntry& entry, std::size_t depth) {
  const RecordView record = load_record(entry.stored_record());
  return {record.data + depth, record.key_size - depth};
}

void load_prefix(SortEntry& entry, std::string_view key, std::size_t skipped) {
  key.remove_prefix(skipped);
  entry = {prefix64(key), entry.stored_record(),
           static_cast<std::uint8_t>(std::min<std::size_t>(key.size(), kKeyContinues))};
}

/// The keys agree in their first `depth` bytes. Loads each prefix from where they start to differ, and returns that
/// depth. One pass finds it and loads, and only the entries before its last change are loaded again.
std::size_t load_prefixes(Entries entries, std::size_t depth) {
  const std::string_view last = key_after(entries.back(), depth);
  std::size_t shared = last.size();
  std::size_t stale = 0;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (index + kPrefetchDistance < entries.size()) {
      __builtin_prefetch(entries[index + kPrefetchDistance].stored_record() + depth);
    }
    const std::string_view key = key_after(entries[index], depth);
    if (const std::size_t alike = common_prefix_size(last.data(), key.data(), std::min(shared, key.size()));
        alike != shared) {
      shared = alike;
      stale = index;
    }
    load_prefix(entries[index], key, shared);
  }
  for (SortEntry& entry : entries.first(stale)) load_prefix(entry, key_after(entry, depth), shared);
  return depth + shared;
}

/// Among equal prefixes, keys that have ended come first, the shorter before the longer, as "a" before "a\0".
/// Returns those that go on.
Entries order_ended_keys(Entries tied, SortEntry* spare) {
  const std::uint8_t first_tag = tied.front().tag();
  if (std::all_of(tied.begin(), tied.end(), [=](const SortEntry& entry) { return entry.tag() == first_tag; })) {
    return first_tag == kKeyContinues ? tied : Entries();
  }
  for (SortEntry& entry : tied) entry.prefix = entry.tag();
  sort_by_prefix(tied, spare);
  return {std::partition_point(tied.begin(), tied.end(), [](const SortEntry& e) { return e.tag() != kKeyContinues; }),
          tied.end()};
}

void sort_from_depth(Entries entries, SortEntry* spare, std::size_t depth) {
  // The loop takes the tie that has most of the entries, if one has, so that recursion stays shallow.
  while (entries.size() > 1) {
    depth = load_prefixes(entries, depth) + kPrefixBytes;
    sort_by_prefix(entries, spare);

    Entries largest;
    for (std::size_t begin = 0, end = 1, prefetched = 0; end < entries.size(); begin = end++) {
      while (end < entries.size() && entries[end].prefix == entries[begin].prefix) ++end;
      if (end - begin == 1) continue;
      // Ties come in crowds, and each one's records are a cache miss.
      for (prefetched = std::max(prefetched, end); prefetched < std::min(end + kPrefetchDistance, entries.size());) {
        __builtin_prefetch(entries[prefetched++].stored_record() + depth);
      }
      const Entries unsettled = order_ended_keys(entries.subspan(begin, end - begin), spare);
      if (unsettled.size() > entries.size() / 2) {
        largest = unsettled;
      } else {
        sort_from_depth(unsettled, spare, depth);
      }
    }
    entries = largest;
  }
}

}  // namespace

void sort_by_prefix(Entries entries, SortEntry* spare) {
  if (entries.size() <= kInsertionLimit) return insertion_sort(entries.data(), entries.data(), entries.size());
  radix_sort(entries.data(), spare, entries.data(), entries.size());
}

void sort_by_key(Entries entries, SortEntry* spare) { sort_from_depth(entries, spare, 0); }

}  // namespace faro::detail
