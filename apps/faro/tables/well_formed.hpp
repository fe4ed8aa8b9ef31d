#pragma once

#include "cli/bad_records.hpp"
#include "faro/faro.hpp"

namespace faro::tool {

/// Whether a record can be malformed though no field of it is read.
[[nodiscard]] inline bool has_syntax(const Format& format) {
  return format.kind == Format::Kind::kCsv || format.kind == Format::Kind::kJsonl;
}

/// For a command that reads no field. A title would otherwise pass for a header, and the lines of an indented document
/// for records.
[[nodiscard]] inline Dataset<Record> well_formed(const Dataset<Record>& records, const Format& format,
                                                 BadRecords bad_records) {
  if (!has_syntax(format)) return records;
  return records.filter([bad_records](const Record& record) {
    return bad_records.accepts(record, [&] { static_cast<void>(record.field_count()); });
  });
}

}  // namespace faro::tool
