#include "formats/text/bad_records.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "faro/metrics.hpp"

namespace faro::detail {
namespace {

/// A CSV quote that is left open takes in every line up to the next quote, and the record is then malformed.
bool may_hide_rows(const Record& record) {
  if (record.bytes().find('\n', record.bytes().find('"')) == std::string_view::npos) return false;
  try {
    static_cast<void>(record.field_count());
    return false;
  } catch (const BadRecord&) {
    return true;
  }
}

}  // namespace

void BadRecords::reject(const Record& record, const BadRecord& error) const {
  if (may_hide_rows(record)) {
    throw BadRecord(fmt::format("{}; its quotes span {} lines, which may be other rows, so it cannot be skipped",
                                error.what(), std::ranges::count(record.bytes(), '\n') + 1));
  }
  if (are_skipped) return count_skipped_record();
  const auto* const value = dynamic_cast<const BadValue*>(&error);
  if (value == nullptr)
    throw BadRecord(fmt::format("{}; --skip-bad drops such records, with all their fields", error.what()));
  const bool may_be_header = value->is_in_column() && record.origin().ends_with(":1");
  throw BadRecord(
      fmt::format("{}{}", error.what(), may_be_header ? "; if this line names the columns, give --header" : ""));
}

void BadRecords::reject_naming_place(const Record& record, const BadRecord& error) const {
  try {
    reject(record, error);
  } catch (const BadRecord& advised) {
    const std::string place = record.origin();
    fail(kBadData, "{}{}{}", place, place.empty() ? "" : ": ", advised.what());
  }
}

}  // namespace faro::detail
