#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faro/error.hpp"
#include "faro/field.hpp"
#include "faro/format.hpp"

namespace faro {

namespace detail {
class FieldParser;
class Schema;
class Origin;
struct RecordAccess;

/// The first fields of a well-formed record without quotes. They are their own values, so they need no parser.
struct PlainFields {
  static constexpr std::size_t kMost = 31;

  /// Each field ends one byte before the next starts.
  std::array<std::uint32_t, kMost + 1> starts{};
  std::size_t count = 0;
  bool are_all = false;
};
}  // namespace detail

/// A record is malformed, or lacks a field. Catch it in the function that was given the record, to skip that record.
///
/// A caller's function may throw one too. If it leaves a function that runs before any shuffle, the action's Error
/// is "FILE:LINE: " and then this message. The place is added only then, since counting lines is slow.
class BadRecord : public Error {
 public:
  explicit BadRecord(const std::string& message) : Error(message, ErrorKind::kBadData) {}
};

/// One record of a file.
///
/// The record that a function is given borrows faro's buffer, and lasts until the function returns. A copy owns its
/// bytes. Views that a record returns last as long as it does. One record is not for several threads at once.
///
/// A record is parsed once, when a field is first asked for. Each function that takes or counts fields throws
/// BadRecord for invalid JSON, for a misplaced or unclosed CSV quote, and for values beyond the header's columns.
class Record {
 public:
  Record() = default;
  Record(const Record& other) { *this = other; }
  Record& operator=(const Record& other);
  ~Record() = default;

  /// The record as the file has it, without its terminator. The CR of a CRLF is here.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// bytes(), without a CR that is no part of any field.
  [[nodiscard]] std::string_view text() const;

  /// A field's value: CSV without its quoting, a JSON string decoded, and any other JSON value as it is written.
  /// Empty if the record has no such field. A name that no column has is an Error, and no BadRecord.
  [[nodiscard]] std::optional<std::string_view> find(const Field& field) const;

  // These throw BadRecord if the record has no such field, but see Field::or_null().

  /// As find().
  [[nodiscard]] std::string_view field(const Field& field) const {
    return is_plain(field) ? plain(field) : decoded_field(field);
  }
  /// The field as the file has it, quotes and escapes included.
  [[nodiscard]] std::string_view raw_field(const Field& field) const {
    return is_plain(field) ? plain(field) : parsed_field(field);
  }
  [[nodiscard]] FieldType field_type(const Field& field) const;
  /// Bytes that are equal exactly when two values are. In JSONL they are compact JSON with one spelling for each
  /// value, so `"1"` and `1` differ while `"é"` and `"\u00e9"`, or `1` and `1.0`, do not. Elsewhere they are field().
  /// To put JSON values in order, use field_type() and field().
  [[nodiscard]] std::string_view canonical_field(const Field& field) const {
    return is_plain(field) ? plain(field) : canonical_parsed_field(field);
  }

  /// How many fields have numbers. A JSON record has those only if it is an array.
  [[nodiscard]] std::size_t field_count() const;

  /// "FILE:LINE", for a message. It may read the file to count lines. Empty for a copy, and after a shuffle.
  [[nodiscard]] std::string origin() const;

 private:
  friend struct detail::RecordAccess;

  [[nodiscard]] bool is_plain(const Field& field) const {
    if (!is_split_) split();
    return field.index() && *field.index() < plain_.count;
  }

  [[nodiscard]] std::string_view plain(const Field& field) const {
    const std::uint32_t* const start = plain_.starts.data() + *field.index();
    return {bytes_.data() + start[0], start[1] - 1 - start[0]};
  }

  void split() const;
  [[nodiscard]] std::string_view parsed_field(const Field& field) const;
  [[nodiscard]] std::string_view decoded_field(const Field& field) const;
  [[nodiscard]] std::string_view canonical_parsed_field(const Field& field) const;
  [[nodiscard]] detail::FieldParser& parsed() const;
  [[nodiscard]] std::optional<std::string_view> find_raw(const Field& field) const;

  std::string_view bytes_;
  const detail::Schema* schema_ = nullptr;
  std::uint16_t schema_id_ = 0;
  mutable bool is_split_ = false;
  mutable bool is_parsed_ = false;
  mutable detail::PlainFields plain_;
  const detail::Origin* origin_ = nullptr;
  /// Kept from one record to the next, so that parsing allocates nothing.
  mutable std::shared_ptr<detail::FieldParser> parser_;
  std::string owned_bytes_;
  std::shared_ptr<const detail::Schema> owned_schema_;
};

/// What the top of a source's files says about its records. `Dataset<Record>::columns()` gives it.
class Columns {
 public:
  /// Made by faro.
  explicit Columns(std::shared_ptr<const detail::Schema> schema, std::uint16_t id = 0)
      : schema_(std::move(schema)), id_(id) {}

  /// The source's format, with the separator that the header showed.
  [[nodiscard]] const Format& format() const;

  /// The header's names, decoded. Empty if the format has no header, or every file is empty.
  [[nodiscard]] const std::vector<std::string>& names() const;
  /// The header itself, for its raw fields.
  [[nodiscard]] std::optional<Record> header() const;
  /// How many fields the header has, or else the first record of a table or CSV. Otherwise zero.
  [[nodiscard]] std::size_t count() const;
  /// Whether the first file's lines end in CRLF. Always false for Format::lines(), where a CR is text.
  [[nodiscard]] bool has_crlf() const;

  /// The start of each of the first few records, for a guess at their form or for a message.
  [[nodiscard]] const std::vector<std::string>& first_lines() const;

  /// The same field, with a column's number looked up, which spares each record the search. Throws Error for a
  /// malformed JSON path, and for a name that no column has, listing the real ones. If there are no records and no
  /// header, any name passes, and gets no number.
  [[nodiscard]] Field resolve(const Field& field) const;

 private:
  friend struct detail::RecordAccess;

  std::shared_ptr<const detail::Schema> schema_;
  std::uint16_t id_;
};

namespace detail {

/// The schemas of a context, by the number that a shuffled record carries.
class Schemas;

/// Lets the engine point a Record at its own buffers.
struct RecordAccess {
  static void borrow(Record& record, std::string_view bytes) {
    record.bytes_ = bytes;
    record.is_split_ = record.is_parsed_ = false;
  }

  static void set_origin(Record& record, const Origin* origin) { record.origin_ = origin; }
  static std::uint16_t schema_id(const Record& record) { return record.schema_id_; }
  static std::uint16_t schema_id(const Columns& columns) { return columns.id_; }

  static void set_schema(Record& record, const Schemas* schemas, std::uint16_t id) {
    if (record.schema_id_ != id) look_up_schema(record, schemas, id);
  }

  static void set_schema(Record& record, const Schema* schema);

 private:
  static void look_up_schema(Record& record, const Schemas* schemas, std::uint16_t id);
};

}  // namespace detail
}  // namespace faro
