#include "tables/table_key.hpp"

#include <algorithm>
#include <charconv>

#include "tables/decimal.hpp"

namespace faro::tool {
namespace {

/// Comes before the bytes 0 and 1, which are each raised by one.
constexpr char kEscape = 1;

bool needs_escape(char byte) { return byte == '\0' || byte == kEscape; }

void append_escaped(char byte, Buffer& out) {
  out.push_back(kEscape);
  out.push_back(static_cast<char>(byte + 1));
}

void append_ended(std::string_view value, Buffer& out) {
  while (true) {
    const std::string_view plain(value.begin(), std::ranges::find_if(value, needs_escape));
    out.append(plain);
    if (plain.size() == value.size()) return out.push_back('\0');
    append_escaped(value[plain.size()], out);
    value.remove_prefix(plain.size() + 1);
  }
}

void append_field(const Record& record, std::string_view value, Buffer& key) {
  if (key.size() + 2 * value.size() >= kMostGrowthBytes) {
    const std::size_t limit = longest_copy_bytes(record);
    if (key.size() + value.size() + static_cast<std::size_t>(std::ranges::count_if(value, needs_escape)) >= limit) {
      refuse(
          "{}: the key is over 8 MiB, and over 1 MiB longer than this record. In a key of several fields, the bytes 0 "
          "and 1 count twice, as does a field that is named twice: choose a key of one field",
          record.origin());
    }
    // Growing later would hold it twice.
    key.reserve(limit);
  }
  append_ended(value, key);
}

/// As append_ended() of the decoded string. Canonical JSON has only these escapes, and `\u00XX` for the other control
/// characters.
void append_decoded(std::string_view json, Buffer& out) {
  constexpr std::string_view kLetters = "\"\\bfnrt";
  constexpr std::string_view kBytes = "\"\\\b\f\n\r\t";
  for (std::size_t at = 1; at + 1 < json.size(); ++at) {
    char byte = json[at];
    if (byte == '\\' && json[++at] == 'u') {
      std::from_chars(&json[at + 1], &json[at + 5], byte, 16);
      at += 4;
    } else if (byte == '\\') {
      byte = kBytes[kLetters.find(json[at])];
    }
    needs_escape(byte) ? append_escaped(byte, out) : out.push_back(byte);
  }
  out.push_back('\0');
}

void append_json_order(std::string_view json, Buffer& out) {
  // How the values start, from null to objects. Numbers stand at the 0.
  constexpr std::string_view kStarts = "nft0\"[{";
  const std::size_t start = kStarts.find(json.front());
  const bool is_number = start == std::string_view::npos || json.front() == '0';
  out.push_back(static_cast<char>(is_number ? kStarts.find('0') : start));
  if (json.front() == '"') return append_decoded(json, out);
  // The text tells apart numbers that differ only beyond a Decimal's digits.
  if (const std::optional<Decimal> number = is_number ? Decimal::parse(json) : std::nullopt) {
    number->append_order(out);
  } else if (is_number) {
    // NaN is lower than any number.
    append_big_endian(std::uint32_t{0}, out);
  }
  append_ended(json, out);
}

}  // namespace

TableKey::TableKey(std::string_view list, Input& input, const Warn& warn) : TableKey(Shape::kFields, input.format()) {
  const Format& format = input.format();
  fields_ = input.fields(list);
  rules_ = input.value_rules();
  if (QuoteWatch::suits(format)) quote_watch_ = std::make_shared<QuoteWatch>(format.separator, warn);
  if (fields_.size() == 1) shape_ = Shape::kOneField;
  if (format.kind != Format::Kind::kFixed) return;
  if (list != "1") refuse("a record of --fixed has only the field 1, which is its KEY");
  shape_ = Shape::kFixedKey;
  fixed_key_bytes_ = input.options().fixed_key_bytes();
}

TableKey TableKey::whole_record(const Format& format) {
  return {format.kind == Format::Kind::kCsv ? Shape::kAllFields : Shape::kText, format};
}

TableKey TableKey::constant(const Format& format) { return {Shape::kFields, format}; }

std::string_view TableKey::build(const Record& record, Buffer& room) const {
  if (shape_ == Shape::kText) {
    // Parsed only to be checked: the lines of an indented document would otherwise pass for records.
    if (is_json_) static_cast<void>(record.field_count());
    return record.text();
  }
  if (shape_ == Shape::kFixedKey) return record.bytes().substr(0, fixed_key_bytes_);
  if (shape_ == Shape::kAllFields) {
    const std::size_t count = record.field_count();
    for (std::size_t index = 0; index < count; ++index) append_field(record, record.field(index), room);
  }
  for (const Field& field : fields_) append_field(record, record.canonical_field(field), room);
  return view_of(room);
}

std::string_view TableKey::take_value(std::string_view& key, Buffer& room) {
  room.clear();
  while (true) {
    const std::string_view plain(key.begin(), std::ranges::find_if(key, needs_escape));
    const bool is_last = key[plain.size()] == '\0';
    key.remove_prefix(plain.size() + 1);
    if (is_last && room.size() == 0) return plain;
    room.append(plain);
    if (is_last) return view_of(room);
    room.push_back(static_cast<char>(key.front() - 1));
    key.remove_prefix(1);
  }
}

std::size_t TableKey::count_missing(std::string_view key) const {
  std::size_t count = 0;
  for_each_value(key, [&](std::string_view value) {
    const bool is_null = is_json_ && is_json_null(value);
    if (is_json_ && value.starts_with('"')) value = value.substr(1, value.size() - 2);
    if (is_null || value.empty() || rules_.is_null(value)) ++count;
  });
  return count;
}

void TableKey::append_order(std::string_view key, Buffer& out) const {
  if (is_own_order()) return out.append(key);
  // Growing would hold a long key twice. A number's order is longer than its text.
  constexpr std::size_t kBytesPerField = 32;
  out.reserve(out.size() + key.size() + kBytesPerField * fields_.size());
  for_each_value(key, [&](std::string_view json) { append_json_order(json, out); });
}

}  // namespace faro::tool
