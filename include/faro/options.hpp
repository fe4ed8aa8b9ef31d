#pragma once

namespace faro {

struct WriteOptions {
  /// The number of part files in a directory. Zero gives one for each partition.
  int parts = 0;
  /// Replaces the parts of a directory that has content, which is otherwise refused.
  bool overwrite = false;
  /// Ends each line of `write_lines`.
  char terminator = '\n';
};

struct SortOptions {
  /// Keeps only the first record, in the dataset's order, of each run of equal keys.
  bool unique = false;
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
