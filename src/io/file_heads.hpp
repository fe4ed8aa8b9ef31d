// Reads the tops of a source's files in parallel, and checks that they describe one table.
#pragma once

#include <memory>
#include <vector>

#include "formats/text/schema.hpp"
#include "io/byte_spool.hpp"
#include "io/split_scanner.hpp"

namespace faro::detail {

/// Whether the files of a source must have the same columns, in any order, or may each have their own.
enum class ColumnRule { kSame, kAny };

struct FileHeads {
  explicit FileHeads(MemoryPool& pool) : memory(pool, "the list of input files") {}

  MemoryPool::SetAside memory;
  /// Of the first file that has a header or a record.
  Head head;
  char separator = 0;
  std::vector<FileHeader> headers;
  /// One for each file, or none if the format needs none.
  std::vector<FileBody> bodies;
  /// Those that lead the first file that is not empty. May be null.
  std::shared_ptr<const SpooledBytes> comments;
  /// That of the comments. It reads the plan.
  std::unique_ptr<Lineage> lineage;
};

/// Collective, inside an action. Throws Error if the files name different columns, against the rule.
void read_file_heads(const InputPlan& plan, const Format& format, ColumnRule rule, FileHeads& heads);

}  // namespace faro::detail
