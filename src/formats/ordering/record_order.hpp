#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "faro/key.hpp"
#include "faro/record.hpp"
#include "formats/ordering/field_key.hpp"
#include "formats/ordering/key_definition.hpp"

namespace faro::detail {

/// An order of records, as a key that is built once for each. Threads may share it.
struct RecordOrder {
  enum class LastResort { kNone, kAscending, kDescending };
  /// A range of the record's text, which is found and read as GNU sort does it, or its decoded fields.
  using Key = std::variant<KeyDefinition, FieldKey>;

  std::vector<Key> keys;
  /// For a KeyDefinition. Without it, fields start where blanks do.
  std::optional<char> separator;
  /// For a KeyDefinition, which as in GNU sort takes text that is no number for zero.
  ValueRules value_rules;
  /// How records whose keys tie are compared, as a whole.
  LastResort last_resort = LastResort::kAscending;
  /// Whether a CR at the end of a record is part of its text.
  bool counts_every_byte = true;

  /// Throws BadRecord.
  void write_key(const Record& record, KeyWriter& key) const;
  /// The same, without an ascending last resort.
  void write_lead(const Record& record, KeyWriter& key) const;
  /// Throws BadRecord exactly where write_key() would.
  void check(const Record& record) const;
};

}  // namespace faro::detail
