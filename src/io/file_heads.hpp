// What stands above a file's first record: a BOM, lines to skip, comments and a header.
#pragma once

#include <memory>
#include <vector>

#include "formats/text/schema.hpp"
#include "io/byte_spool.hpp"
#include "io/split_scanner.hpp"

namespace faro::detail {

struct FileHeads {
  /// Of the first file that has a header or a record.
  Head head;
  /// One for each file, or none if the format needs none.
  std::vector<FileBody> bodies;
  /// Those that lead the first file that is not empty. May be null.
  std::shared_ptr<const SpooledBytes> comments;
  /// That of the comments. It reads the plan and the format.
  std::unique_ptr<Recipe> recipe;
};

/// Collective, inside an action. Throws Error if the headers differ.
[[nodiscard]] FileHeads read_file_heads(const InputPlan& plan, const Format& format);

}  // namespace faro::detail
