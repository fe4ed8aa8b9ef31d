#pragma once

#include "faro/detail/input_paths.hpp"
#include "io/file_list.hpp"
#include "table/relation.hpp"
#include "table/sources/text_source.hpp"

namespace faro::detail {

/// The columns that directories named COLUMN=VALUE give to the files in them.
///
/// Such a directory counts if it lies under one that is `named`, or under a wildcard, or if the files differ in it. So
/// a table does not gain a column from where it happens to be kept.
[[nodiscard]] std::vector<Member> find_directory_columns(const FileList& files, const InputPaths& named,
                                                         const FixedTypes& types);

/// Adds those that the files do not have themselves. They are computed from `filename`, so a filter on one is a filter
/// on that.
[[nodiscard]] Relation with_directory_columns(Relation table, const Expr& filename, const std::vector<Member>& columns);

}  // namespace faro::detail
