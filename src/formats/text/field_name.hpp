#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "faro/field.hpp"

namespace faro::detail {

/// One step of a JSON path: an array's element if it has an index, and otherwise an object's member.
struct PathStep {
  std::string member;
  std::optional<std::size_t> index;
};

/// Only a record's format decides whether a name is a column's or a path, so it is kept as both.
struct FieldName {
  std::string text;
  /// Empty if the text is no path.
  std::optional<std::vector<PathStep>> steps;

  /// Throws Error if the text is no path.
  [[nodiscard]] const std::vector<PathStep>& path() const { return steps ? *steps : refuse_path(); }

 private:
  [[noreturn]] const std::vector<PathStep>& refuse_path() const;
};

struct FieldAccess {
  /// For a field that has no index.
  static const FieldName& name(const Field& field) { return *field.name_; }

  static bool absent_is_null(const Field& field) { return field.absent_is_null_; }

  static Field with_index(Field field, std::size_t index) {
    field.index_ = index;
    return field;
  }
};

}  // namespace faro::detail
