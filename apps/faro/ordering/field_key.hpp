#pragma once

#include <cstddef>
#include <string_view>

#include "faro/key.hpp"
#include "faro/record.hpp"
#include "ordering/key_definition.hpp"

namespace faro::tool {

/// A key that is made of a record's decoded fields. A field that it needs must be there, and a number must be one.
class FieldKey {
 public:
  /// One column, or one value of a JSON record.
  FieldKey(Field field, const KeyFlags& flags, bool is_json);
  /// GNU's positions, over the fields of a CSV.
  explicit FieldKey(const KeyDefinition& positions);

  // Both throw BadRecord.
  void write(const Record& record, KeyWriter& key) const;
  void check(const Record& record) const;

 private:
  [[nodiscard]] std::size_t further_fields(const Record& record) const;
  [[nodiscard]] std::string_view part_of(std::string_view value, bool is_first, bool is_last) const;
  [[nodiscard]] std::string_view number_in(const Record& record) const;
  void write_json(const Record& record, KeyWriter& key) const;

  Field first_;
  KeyDefinition positions_;
  bool is_json_ = false;
};

}  // namespace faro::tool
