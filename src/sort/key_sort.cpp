#include "sort/key_sort.hpp"

#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

std::string_view key_of(const SortEntry& entry) { return load_record(entry.stored_record()).key(); }

/// Among equal prefixes, keys that have ended come first, the shorter before the longer, as "a" before "a\0".
/// Returns those that go on.
std::span<SortEntry> order_ended_keys(std::span<SortEntry> tied, SortEntry* spare) {
  const auto has_ended = [](const SortEntry& entry) { return entry.tag() != PrefixLoader::kKeyContinues; };
  const std::uint8_t first_tag = tied.front().tag();
  if (std::ranges::all_of(tied, [=](const SortEntry& entry) { return entry.tag() == first_tag; })) {
    return has_ended(tied.front()) ? tied.first(0) : tied;
  }
  for (SortEntry& entry : tied) entry.prefix = entry.tag();
  sort_by_prefix(tied, spare);
  return {std::ranges::partition_point(tied, has_ended), tied.end()};
}

}  // namespace

std::size_t PrefixLoader::finish(std::span<SortEntry> entries) const {
  for (SortEntry& entry : entries.first(stale_)) entry = entry_for(entry.stored_record(), key_of(entry));
  return shared_ + kPrefixBytes;
}

std::size_t load_prefixes(std::span<SortEntry> entries, std::size_t depth) {
  // If they are in order, the last shows at once how little they share.
  PrefixLoader loader(key_of(entries.back()), depth);
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (index + kPrefetchDistance < entries.size()) {
      __builtin_prefetch(entries[index + kPrefetchDistance].stored_record() + depth);
    }
    entries[index] = loader.load(entries[index].stored_record(), key_of(entries[index]));
  }
  return loader.finish(entries);
}

void order_ties(std::span<SortEntry> entries, SortEntry* spare, std::size_t depth) {
  // The loop takes the tie that has most of the entries, if one has, so that recursion stays shallow.
  while (entries.size() > 1) {
    std::span<SortEntry> largest;
    std::size_t largest_depth = 0;
    for (std::size_t begin = 0, end = 1, prefetched = 0; end < entries.size(); begin = end++) {
      while (end < entries.size() && entries[end].prefix == entries[begin].prefix) ++end;
      if (end - begin == 1) continue;
      // Ties come in crowds, and each one's records are a cache miss.
      for (prefetched = std::max(prefetched, end); prefetched < std::min(end + kPrefetchDistance, entries.size());) {
        __builtin_prefetch(entries[prefetched++].stored_record() + depth);
      }
      const std::span<SortEntry> unsettled = order_ended_keys(entries.subspan(begin, end - begin), spare);
      if (unsettled.size() < 2) continue;
      const std::size_t deeper = load_prefixes(unsettled, depth);
      // Equal keys are the commonest tie.
      const auto has_rest = [](const SortEntry& entry) { return entry.tag() != 0; };
      if (std::ranges::none_of(unsettled, has_rest)) continue;
      sort_by_prefix(unsettled, spare);
      if (unsettled.size() > entries.size() / 2) {
        largest = unsettled;
        largest_depth = deeper;
      } else {
        order_ties(unsettled, spare, deeper);
      }
    }
    entries = largest;
    depth = largest_depth;
  }
}

}  // namespace faro::detail
