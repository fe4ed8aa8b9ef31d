#include "formats/ordering/field_key.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "formats/ordering/key_bytes.hpp"
#include "formats/ordering/strict_number.hpp"
#include "formats/ordering/text_key.hpp"

namespace faro::detail {

FieldKey::FieldKey(Field field, const KeyFlags& flags, bool is_json, ValueRules rules)
    : first_(std::move(field)),
      positions_{{}, KeyDefinition::Bound{}, flags},
      is_json_(is_json),
      rules_(std::move(rules)) {}

FieldKey::FieldKey(const KeyDefinition& positions, ValueRules rules)
    : first_(positions.start.field), positions_(positions), rules_(std::move(rules)) {
  if (positions.end && positions.end->field < positions.start.field) fail(kBadUsage, "a key ends before it starts");
}

std::size_t FieldKey::further_fields(const Record& record) const {
  const std::size_t first = positions_.start.field;
  return positions_.end ? positions_.end->field - first : std::max(record.field_count(), first + 1) - first - 1;
}

std::string_view FieldKey::part_of(std::string_view value, bool is_first, bool is_last) const {
  KeyDefinition part{{0, is_first ? positions_.start.bytes : 0}, {}, positions_.flags};
  if (is_last && positions_.end && positions_.end->bytes != 0) part.end = {0, positions_.end->bytes};
  return part.find_in(value, {});
}

std::string_view FieldKey::number_in(const Record& record, std::string& room) const {
  const bool is_last = positions_.end && positions_.end->field == positions_.start.field;
  const std::string_view text = part_of(record.field(first_), true, is_last);
  if (rules_.is_missing_number(text)) return {};
  const std::string_view number = rules_.with_point(text, room);
  if (!is_number(number, positions_.flags)) refuse_number(first_, text, rules_);
  return number;
}

void FieldKey::write(const Record& record, KeyWriter& key) const {
  const KeyFlags& flags = positions_.flags;
  if (std::string room; flags.reads_number()) return add_strict_number_key(number_in(record, room), flags, key);
  if (is_json_) return write_json(record, key);

  const std::size_t further = flags.month ? 0 : further_fields(record);
  add_text_key(part_of(record.field(first_), true, further == 0), flags, key);
  // Records may differ in their number of fields, so a byte says whether one follows.
  const KeyBytes marks(key, flags.reverse);
  for (std::size_t step = 1; step <= further; ++step) {
    marks.add_byte(1);
    add_text_key(part_of(record.field(positions_.start.field + step), false, step == further), flags, key);
  }
  if (!positions_.end) marks.add_byte(0);
}

void FieldKey::write_json(const Record& record, KeyWriter& key) const {
  const FieldType type = record.field_type(first_);
  add_json_key(type,
               type == FieldType::kString   ? record.field(first_)
               : type == FieldType::kNumber ? record.raw_field(first_)
                                            : record.canonical_field(first_),
               positions_.flags, key);
}

void add_json_key(FieldType type, std::string_view value, const KeyFlags& flags, KeyWriter& key) {
  KeyBytes(key, flags.reverse).add_byte(static_cast<int>(type));
  if (type == FieldType::kNumber)
    return add_strict_number_key(value == "NaN" ? "" : value, {.numeric = true, .reverse = flags.reverse}, key);
  add_text_key(type == FieldType::kString ? KeyDefinition{{}, {}, flags}.find_in(value, {}) : value, flags, key);
}

void FieldKey::check(const Record& record) const {
  if (std::string room; positions_.flags.reads_number()) return static_cast<void>(number_in(record, room));
  const std::size_t further = positions_.flags.month ? 0 : further_fields(record);
  static_cast<void>(further == 0 ? record.field(first_) : record.field(positions_.start.field + further));
}

}  // namespace faro::detail
