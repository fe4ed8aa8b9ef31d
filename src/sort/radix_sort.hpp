#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace faro::detail {

/// What is sorted in place of a record.
class SortEntry {
 public:
  SortEntry() = default;
  SortEntry(std::uint64_t prefix, const char* stored_record, std::uint8_t tag = 0)
      : prefix(prefix), tagged_address_(reinterpret_cast<std::uintptr_t>(stored_record) << 8 | tag) {}

  [[nodiscard]] const char* stored_record() const {
    return reinterpret_cast<const char*>(tagged_address_ >> 8);  // NOLINT(performance-no-int-to-ptr): 16-byte entries
  }
  [[nodiscard]] std::uint8_t tag() const { return static_cast<std::uint8_t>(tagged_address_); }

  std::uint64_t prefix;

 private:
  std::uint64_t tagged_address_;
};

/// The sorts count in 32 bits.
constexpr std::size_t kMostSortEntries = std::size_t{1} << 31;

/// It is stable, and needs as many `spare` entries as it sorts.
void sort_by_prefix(std::span<SortEntry> entries, SortEntry* spare);

}  // namespace faro::detail
