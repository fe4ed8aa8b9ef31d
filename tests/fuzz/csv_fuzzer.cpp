// Records and fields must be those of the model.
#include <vector>

#include "faro/record.hpp"
#include "formats/csv_model.hpp"
#include "formats/text/record_cutter.hpp"
#include "formats/text/schema.hpp"
#include "fuzzer.hpp"

namespace faro::test {
namespace {

bool has_fields_of(const Record& record, const CsvRow& row) {
  try {
    require(record.field_count() == row.fields.size());
    for (std::size_t index = 0; index < row.fields.size(); ++index) require(record.field(index) == row.fields[index]);
    return true;
  } catch (const BadRecord&) {
    return false;
  }
}

}  // namespace

void fuzz(std::string_view input) {
  const detail::Schema schema({.kind = Format::Kind::kCsv, .separator = ',', .comment = "#"});
  std::vector<detail::RawRecord> records(input.size());
  const detail::Cut cut = cut_records(schema.format(), {input, 0, input.size(), true}, std::span(records));
  const std::vector<CsvRow> rows = model_csv(input);
  require(cut.used_bytes == input.size() ? cut.records == rows.size()
                                         : cut.records + 1 == rows.size() && rows.back().is_unclosed);
  Record record;
  detail::RecordAccess::set_schema(record, &schema);
  for (std::size_t index = 0; index < cut.records; ++index) {
    const CsvRow& row = rows[index];
    detail::RecordAccess::borrow(record, records[index].bytes);
    require(row.is_unclosed || record.bytes() == row.bytes);
    require(has_fields_of(record, row) == (!row.is_malformed && !row.is_unclosed));
  }
}

}  // namespace faro::test
