#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "faro/format.hpp"
#include "faro/options.hpp"

namespace faro {

/// How files are read as a table. An input's format follows from its name, and where that says nothing, from `kind`.
struct ReadOptions {
  /// Without it, a `separator` or `splits_at_blanks` makes such an input a table, and else it is CSV.
  std::optional<Format::Kind> kind{};
  /// A file that is named for CSV uses it unless its header shows another.
  std::optional<char> separator{};
  /// Without it, CSV and tables have a header. Otherwise their columns are `column1` and so on.
  std::optional<bool> header{};

  // These are as Format's.
  std::optional<char> escape{};
  std::vector<std::string> comments{};
  std::size_t skip_lines = 0;
  bool splits_at_blanks = false;
  char terminator = '\n';

  /// More spellings of a missing value.
  std::vector<std::string> nulls{};
  bool has_decimal_comma = false;
  /// A malformed record is dropped and counted, as is one that has a field which is not of its given type.
  bool skips_bad_records = false;
  /// Columns of text inputs, and the SQL type that each is read as, such as {"zip", "text"}.
  std::vector<std::pair<std::string, std::string>> types{};
};

enum class TableFormat {
  /// By the name of one file. For a directory, that of the table's first input. Otherwise CSV.
  kAuto,
  kCsv,
  kTsv,
  kJsonl,
  kParquet,
};

struct TableWriteOptions : WriteOptions {
  TableFormat format = TableFormat::kAuto;
  // The rest are for a directory, and exclude `parts`.
  /// Columns that are left out of the files, and name their directories as COLUMN=VALUE, in this order of depth.
  std::vector<std::string> partition_by{};
  /// Unless it is zero, each part but the last has so many rows. With `partition_by`, none has more.
  std::uint64_t part_rows = 0;
  /// The same, for a number of rows that gives even parts of about this size, as a sample shows.
  std::uint64_t part_bytes = 0;

  [[nodiscard]] bool lays_out_parts() const { return !partition_by.empty() || part_rows != 0 || part_bytes != 0; }
};

/// docs/corpus.md says what makes two texts near duplicates.
struct DedupOptions {
  /// The Jaccard similarity from which two texts are linked.
  double threshold = 0.8;
  /// The words in a shingle.
  int ngram = 5;
  /// The one of a group that stays: `first`, `longest`, `max:VALUE` or `min:VALUE`. Of equal ones, it is the first.
  std::string keep = "first";
};

/// How many words in a row a text must share with a reference to overlap it, unless another number is given.
constexpr int kUsualOverlapWords = 13;

}  // namespace faro
