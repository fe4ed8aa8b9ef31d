#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace faro {

namespace detail {
struct FieldName;
struct FieldAccess;
}  // namespace detail

/// Says which field of a record is meant. Threads may share one. Making one from a name allocates, so make it once.
class Field {
 public:
  // NOLINTBEGIN(google-explicit-constructor): `record.field(2)` and `record.field("price")` should both read well

  /// A column's number, from 0. In JSONL, an element of a record that is an array.
  template <std::integral Number>
  requires(!std::same_as<Number, char> && !std::same_as<Number, bool>) Field(Number index)
      : index_(static_cast<std::size_t>(index)) {}

  /// A column's name. It matches exactly, or else ignoring ASCII case and outer spaces, if only one column does.
  ///
  /// In JSONL, a path such as `.user.id`, `.tags[0]` or `."first name"`. `.` is the whole record, and a name that
  /// starts with no dot is a member of the record.
  Field(std::string_view name);
  Field(const std::string& name) : Field(std::string_view(name)) {}
  Field(const char* name) : Field(std::string_view(name)) {}

  // NOLINTEND(google-explicit-constructor)

  /// Empty for a name that Columns::resolve() has not turned into a number.
  [[nodiscard]] std::optional<std::size_t> index() const { return index_; }
  /// The same field, which reads as `null` in a JSON record that lacks it.
  [[nodiscard]] Field or_null() const;
  /// For people: the name, or else the number counted from 1.
  [[nodiscard]] std::string label() const;

 private:
  friend struct detail::FieldAccess;

  std::optional<std::size_t> index_;
  std::shared_ptr<const detail::FieldName> name_;
  bool absent_is_null_ = false;
};

/// The kinds of JSON value, in the order that jq sorts them. Every field of another format is a string.
enum class FieldType { kNull, kBoolean, kNumber, kString, kArray, kObject };

}  // namespace faro
