#include "cli/bad_records.hpp"

#include <algorithm>

#include "faro/metrics.hpp"

namespace faro::tool {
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

Options BadRecords::options() {
  return {{0, "skip-bad", "",
           "drop and count whole records that are malformed, lack a field, or have text for a number",
           [this](std::string_view) { are_skipped_ = true; }}};
}

void BadRecords::reject(const Record& record, const BadRecord& error) const {
  if (may_hide_rows(record)) {
    throw BadRecord(fmt::format("{}; its quotes span {} lines, which may be other rows, so it cannot be skipped",
                                error.what(), std::ranges::count(record.bytes(), '\n') + 1));
  }
  if (are_skipped_) return count_skipped_record();
  const auto* const text = dynamic_cast<const NotANumber*>(&error);
  if (text == nullptr)
    throw BadRecord(fmt::format("{}; --skip-bad drops such records, with all their fields", error.what()));
  const bool may_be_header = text->is_in_column() && record.origin().ends_with(":1");
  throw BadRecord(
      fmt::format("{}{}", error.what(), may_be_header ? "; if this line names the columns, give --header" : ""));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kMostBytes = 200;
  std::string shown = "'";
  for (const char letter : text.substr(0, kMostBytes)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_control = byte < ' ' || byte == 0x7F;
    shown += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return shown + (text.size() > kMostBytes ? "'..." : "'");
}

}  // namespace faro::tool
