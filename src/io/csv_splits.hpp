// A line of CSV cannot tell by itself whether it starts a record or lies inside quotes. So each split is scanned under
// both assumptions, in parallel, and the driver then follows the true one from split to split.
#pragma once

#include <cstdint>
#include <vector>

#include "io/split_scanner.hpp"

namespace faro::detail {

struct CsvSplit {
  /// Lines that start in the split before this position belong to a record of an earlier split.
  std::uint64_t begin = 0;
  /// Whether every line of the split is known to start a record.
  bool is_line_by_line = false;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& begin& is_line_by_line;
  }
};

/// Collective, inside an action. One for each of the plan's splits.
[[nodiscard]] std::vector<CsvSplit> find_csv_splits(const ScannedFiles& files, const Format& format);

}  // namespace faro::detail
