// Orders entries by their records' keys, eight bytes at a time: load prefixes, sort_by_prefix(), then order_ties().
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/keys.hpp"
#include "sort/radix_sort.hpp"

namespace faro::detail {

/// Takes each prefix from where the keys start to differ. It finds that place as it goes, so that a record is read
/// once, and only the entries before the last change of place are loaded again.
class PrefixLoader {
 public:
  static constexpr std::size_t kPrefixBytes = 8;
  /// An entry's tag is how many bytes of its prefix are real, or this if the key goes on.
  static constexpr std::uint8_t kKeyContinues = kPrefixBytes + 1;

  /// All keys agree in their first `depth` bytes. `any_key` is one of them, and must stay in place.
  PrefixLoader(std::string_view any_key, std::size_t depth)
      : any_key_(any_key.data()), known_(depth), shared_(any_key.size()) {}

  /// For the next entry. `key` is that of the stored record, or a padded copy.
  [[nodiscard]] SortEntry load(const char* stored_record, std::string_view key) {
    const std::size_t limit = std::min(shared_, key.size()) - known_;
    if (const std::size_t alike = known_ + common_prefix_size(any_key_ + known_, key.data() + known_, limit);
        alike != shared_) {
      shared_ = alike;
      stale_ = loaded_;
    }
    ++loaded_;
    return entry_for(stored_record, key);
  }

  /// Takes all that were loaded, in their order. Returns how many key bytes entries with one prefix share.
  [[nodiscard]] std::size_t finish(std::span<SortEntry> entries) const;

 private:
  [[nodiscard]] SortEntry entry_for(const char* stored_record, std::string_view key) const {
    key.remove_prefix(shared_);
    return {prefix64(key), stored_record, static_cast<std::uint8_t>(std::min<std::size_t>(key.size(), kKeyContinues))};
  }

  const char* any_key_;
  std::size_t known_;
  std::size_t shared_;
  std::size_t loaded_ = 0;
  std::size_t stale_ = 0;
};

/// Runs a PrefixLoader over entries, of which there must be some, and returns what it finishes with.
[[nodiscard]] std::size_t load_prefixes(std::span<SortEntry> entries, std::size_t depth = 0);

/// `entries` are in order of their prefixes, and have all the entries of each. `depth` is what the loader finished
/// with. It is stable, overwrites the prefixes, and needs as many `spare` entries as it orders.
void order_ties(std::span<SortEntry> entries, SortEntry* spare, std::size_t depth);

}  // namespace faro::detail
