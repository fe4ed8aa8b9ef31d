#pragma once

#include <optional>
#include <string>

#include "faro/record.hpp"

namespace faro {

enum class Compression {
  kByName,  ///< One file that is named `*.gz`, `*.bgz` or `*.zst` is compressed. Nothing else is.
  kNone,
  kGzip,    ///< As BGZF, which every gzip reader reads. Parts are named `*.gz`.
  kZstd,    ///< Parts are named `*.zst`.
  kSnappy,  ///< Only for Parquet, whose pages are compressed with zstd unless another is chosen.
};

struct WriteOptions {
  /// The number of part files in a directory. Zero gives one for each partition.
  int parts = 0;
  /// Replaces the parts of a directory that has content, which is otherwise refused. One file is always replaced.
  bool overwrite = false;
  /// Ends each line of `write_lines`.
  char terminator = '\n';
  Compression compression = Compression::kByName;
  /// Unless it is empty, a line that comes first in the file, and in each part. It has no terminator. For
  /// `write_records` it replaces the source's header.
  std::string header{};
  /// Promises that no later action needs this dataset, or the shuffle that it is read from. faro may then remove that
  /// shuffle while a directory's parts are written, so that the two need not have their full room at once. An action
  /// that breaks the promise throws if the shuffle is gone, as it may be even when the write has failed.
  bool is_last_use = false;
  /// What each part's name ends in, before any `.gz` or `.zst`, such as ".csv". For `write_records`, an empty one
  /// stands for that of the records' format.
  std::string extension{};
  /// For `write_lines`: the comments that lead this source come first, as `write_records` has them.
  std::optional<Columns> comments_of{};
};

struct SortOptions {
  /// Keeps only the first record, in the dataset's order, of each run of equal keys.
  bool unique = false;
};

struct CountOptions {
  /// Of the records that share a key, the last in the dataset's order stands for them, and not the first.
  bool keeps_last = false;
  /// The result is in the dataset's order, and not in key order.
  bool keeps_order = false;
  /// A key of no bytes is missing, and equals no other.
  bool keeps_empty_keys = false;
};

/// For `partition_by`: a key's partition follows from its hash, and is the same in every run and release.
struct HashPartitioner {
  int partitions = 0;  ///< Zero lets faro choose.
};

/// For `partition_by`: partitions hold ascending ranges of keys, of about equal size.
struct RangePartitioner {
  int partitions = 0;  ///< Zero lets faro choose.
};

}  // namespace faro
