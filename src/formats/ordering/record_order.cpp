#include "formats/ordering/record_order.hpp"

#include "formats/ordering/text_key.hpp"

namespace faro::detail {

void RecordOrder::write_key(const Record& record, KeyWriter& key) const {
  write_lead(record, key);
  if (last_resort == LastResort::kAscending) key.add_raw(counts_every_byte ? record.bytes() : record.text());
}

void RecordOrder::write_lead(const Record& record, KeyWriter& key) const {
  const std::string_view line = counts_every_byte ? record.bytes() : record.text();
  if (keys.empty()) check(record);
  for (const Key& part : keys) {
    const auto* const range = std::get_if<KeyDefinition>(&part);
    if (range == nullptr) {
      std::get<FieldKey>(part).write(record, key);
      continue;
    }
    const std::string_view text = range->find_in(line, separator);
    const bool ends_key = last_resort == LastResort::kNone && &part == &keys.back();
    if (ends_key && range->flags.compares_bytes() && !range->flags.reverse) {
      key.add_raw(text);
    } else if (value_rules.has_decimal_comma && range->flags.reads_number()) {
      std::string room;
      add_text_key(value_rules.with_point(text, room), range->flags, key);
    } else {
      add_text_key(text, range->flags, key);
    }
  }
  if (last_resort == LastResort::kDescending) key.add(descending(line));
}

void RecordOrder::check(const Record& record) const {
  // With no key to read, a title would pass for a header, and the lines of an indented document for records.
  if (keys.empty() && !counts_every_byte) static_cast<void>(record.field_count());
  for (const Key& part : keys) {
    if (const auto* const fields = std::get_if<FieldKey>(&part)) fields->check(record);
  }
}

}  // namespace faro::detail
