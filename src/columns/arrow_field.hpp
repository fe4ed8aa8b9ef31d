#pragma once

#include <string>
#include <vector>

#include "columns/arrow_abi.hpp"
#include "columns/data_type.hpp"

namespace faro::detail {

/// An ArrowSchema as a value. That of a table is a struct of its columns.
struct ArrowField {
  std::string name;
  /// As the C data interface spells it.
  std::string format;
  std::string extension = {};
  /// A field that has a dictionary has one child, which is that.
  std::vector<ArrowField> children = {};
  bool has_dictionary = false;

  /// Throws Error if it is nested too deep.
  [[nodiscard]] static ArrowField of(const ArrowSchema& schema);
  [[nodiscard]] static ArrowField of(const Member& member);
  [[nodiscard]] static ArrowField of_table(std::vector<Member> columns);

  /// The type that faro holds its values in. Throws Error if there is none.
  [[nodiscard]] DataType type() const;
  /// Of a table. Throws Error as type() does, and for any other field.
  [[nodiscard]] std::vector<Member> columns() const;
  [[nodiscard]] Owned<ArrowSchema> to_schema() const;
  /// The number at this place in the list after the format's colon, or else `usual`.
  [[nodiscard]] int parameter(std::size_t index, int usual = 0) const;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& name& format& extension& children& has_dictionary;
  }
};

}  // namespace faro::detail
