#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "faro/format.hpp"
#include "formats/text/record_scanner.hpp"

namespace faro::detail {

/// Bytes of a file that start with a record.
struct UncutText {
  std::string_view bytes;
  std::uint64_t position = 0;
  /// Records that start from this offset on are not wanted.
  std::size_t wanted_bytes = 0;
  /// If it does, its last line needs no terminator.
  bool ends_file = false;
  /// The file's own, without its line ending. Empty if it has none.
  std::string_view header = {};
};

struct Cut {
  std::size_t records = 0;
  /// Comments and blank lines are used too, so there may be bytes without records.
  std::size_t used_bytes = 0;
  std::size_t comments = 0;
  std::size_t empty_rows = 0;
  std::size_t headers = 0;
};

/// Fills `records` from the start of `text`, and stops at a record that is not whole. A CSV record whose quote is
/// never closed is whole only if it is the file's last line.
[[nodiscard]] Cut cut_records(const Format& format, const UncutText& text, std::span<RawRecord> records);

}  // namespace faro::detail
