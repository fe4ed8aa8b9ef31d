#pragma once

#include "cli/bad_records.hpp"
#include "faro/faro.hpp"

namespace faro::tool {

/// For a command that reads no field. A title would otherwise pass for a header, and the lines of an indented document
/// for records.
[[nodiscard]] inline Dataset<Record> well_formed(const Dataset<Record>& records, const Format& format,
                                                 BadRecords bad_records) {
  if (format.kind != Format::Kind::kCsv && format.kind != Format::Kind::kJsonl) return records;
  return records.filter([bad_records](const Record& record) {
    return bad_records.accepts([&] { static_cast<void>(record.field_count()); });
  });
}

}  // namespace faro::tool
