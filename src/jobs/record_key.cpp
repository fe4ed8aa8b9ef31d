#include "jobs/record_key.hpp"

#include "base/errors.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/ordering/field_key.hpp"
#include "table/operators/derived_row.hpp"

namespace faro::detail {
namespace {

void append_field(const Record& record, std::string_view value, ByteWriter& key) {
  const std::size_t limit = longest_copy_bytes(record);
  if (key.size() + 2 * value.size() >= limit && key.size() + value.size() + count_escapes(value) >= limit) {
    fail(kBadUsage,
         "{}: the key is over 8 MiB, and over 1 MiB longer than this record. In a key of several fields, the bytes 0 "
         "and 1 count twice, as does a field that is named twice: choose a key of one field",
         record.origin());
  }
  write_ended_text(key, value);
}

}  // namespace

RecordKey::RecordKey(std::vector<Field> fields, const Format& format, ValueRules rules, const Warn& warn)
    : shape_(fields.size() == 1 ? Shape::kOneField : Shape::kFields),
      is_json_(format.kind == Format::Kind::kJsonl),
      fields_(std::move(fields)),
      rules_(std::move(rules)) {
  if (!fields_.empty() && QuoteWatch::suits(format))
    quote_watch_ = std::make_shared<QuoteWatch>(format.separator, warn);
}

RecordKey RecordKey::whole_record(const Format& format) {
  return {format.kind == Format::Kind::kCsv ? Shape::kAllFields : Shape::kText, format.kind == Format::Kind::kJsonl};
}

RecordKey RecordKey::first_bytes(std::size_t count) {
  RecordKey key(Shape::kFirstBytes, false);
  key.first_bytes_ = count;
  return key;
}

std::string_view RecordKey::add_other(DerivedRow& row, const Record& record) const {
  if (shape_ == Shape::kFirstBytes) return row.add_view(record.bytes().substr(0, first_bytes_));
  if (shape_ == Shape::kText) {
    // Parsed only to be checked: the lines of an indented document would otherwise pass for records.
    if (is_json_) static_cast<void>(record.field_count());
    return row.add_view(record.text());
  }
  ByteWriter& key = row.room_for(0);
  const std::size_t count = shape_ == Shape::kAllFields ? record.field_count() : 0;
  for (std::size_t index = 0; index < count; ++index) append_field(record, record.field(index), key);
  for (const Field& field : fields_) append_field(record, record.canonical_field(field), key);
  return row.add_written();
}

std::string_view RecordKey::take_value(std::string_view& key, std::string& room) {
  const std::string_view value = key.substr(0, key.find('\0'));
  key.remove_prefix(value.size() + 1);
  if (value.find(static_cast<char>(kTextEscape)) == std::string_view::npos) return value;
  room.resize(value.size());
  return {room.data(), copy_unescaped(room.data(), value)};
}

std::size_t RecordKey::count_missing(std::string_view key) const {
  std::size_t count = 0;
  for_each_value(key, [&](std::string_view value) {
    const bool is_null = is_json_ && is_json_null(value);
    if (is_json_ && value.starts_with('"')) value = value.substr(1, value.size() - 2);
    if (is_null || value.empty() || rules_.is_null(value)) ++count;
  });
  return count;
}

void RecordKey::write_order(std::string_view key, ByteWriter& out) const {
  KeyWriter order(out, {});
  std::string room;
  for_each_value(key, [&](std::string_view json) {
    const FieldType type = json_type(json);
    add_json_key(type, type == FieldType::kString ? json_string_value(json, room) : json, {}, order);
  });
}

}  // namespace faro::detail
