#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "faro/key.hpp"
#include "faro/record.hpp"
#include "formats/ordering/key_definition.hpp"
#include "formats/text/value_rules.hpp"

namespace faro::detail {

/// Adds a JSON value, in the order that jq has. A string is given decoded, and an array or an object as canonical JSON.
void add_json_key(FieldType type, std::string_view value, const KeyFlags& flags, KeyWriter& key);

/// A key that is made of a record's decoded fields. A field that it needs must be there, and a number must be one or
/// be missing.
class FieldKey {
 public:
  /// One column, or one value of a JSON record.
  FieldKey(Field field, const KeyFlags& flags, bool is_json, ValueRules rules);
  /// GNU's positions, over the fields of a CSV.
  FieldKey(const KeyDefinition& positions, ValueRules rules);

  // Both throw BadRecord.
  void write(const Record& record, KeyWriter& key) const;
  void check(const Record& record) const;

 private:
  [[nodiscard]] std::size_t further_fields(const Record& record) const;
  [[nodiscard]] std::string_view part_of(std::string_view value, bool is_first, bool is_last) const;
  /// With a decimal point, and empty if it is missing. It may be a view of `room`.
  [[nodiscard]] std::string_view number_in(const Record& record, std::string& room) const;
  void write_json(const Record& record, KeyWriter& key) const;

  Field first_;
  KeyDefinition positions_;
  bool is_json_ = false;
  ValueRules rules_;
};

}  // namespace faro::detail
