// Parquet has no duration, and no name for a timestamp's zone. Arrow's libraries keep those in a copy of their own
// schema, among the file's metadata.
#pragma once

#include <optional>
#include <vector>

#include "columns/data_type.hpp"
#include "formats/parquet/metadata.hpp"

namespace faro::detail::parquet {

/// Empty unless a column has a duration or the name of a zone.
[[nodiscard]] std::optional<std::vector<KeyValue>> arrow_metadata_for(const std::vector<Member>& columns);
/// Adds to a file's columns what its metadata says. A schema that is damaged, or of other columns, says nothing.
[[nodiscard]] std::vector<Member> with_arrow_annotations(std::vector<Member> columns, const FileMetaData& file);

}  // namespace faro::detail::parquet
