#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace faro {

namespace detail {
class Schema;
class Origin;
struct RecordAccess;
}  // namespace detail

/// One record of a file.
///
/// The record that a function is given borrows faro's buffer, and lasts until the function returns. A copy owns its
/// bytes. One record is not for several threads at once.
class Record {
 public:
  Record() = default;
  Record(const Record& other) { *this = other; }
  Record& operator=(const Record& other);
  ~Record() = default;

  /// The record as the file has it, without its terminator.
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// The field at `index`, from 0. It lasts as long as the record. Throws Error, naming the origin, if there is none.
  [[nodiscard]] std::string_view field(std::size_t index) const;

  /// "FILE:LINE", for a message. It may read the file to count lines. Empty for a copy, and after a shuffle.
  [[nodiscard]] std::string origin() const;

 private:
  friend struct detail::RecordAccess;

  std::string_view bytes_;
  const detail::Schema* schema_ = nullptr;
  std::uint16_t schema_id_ = 0;
  const detail::Origin* origin_ = nullptr;
  std::string owned_bytes_;
  std::shared_ptr<const detail::Schema> owned_schema_;
};

namespace detail {

/// The schemas of a context, by the number that a shuffled record carries.
class Schemas;

/// Lets the engine point a Record at its own buffers.
struct RecordAccess {
  static void borrow(Record& record, std::string_view bytes) { record.bytes_ = bytes; }
  static void set_origin(Record& record, const Origin* origin) { record.origin_ = origin; }
  static std::uint16_t schema_id(const Record& record) { return record.schema_id_; }

  static void set_schema(Record& record, const Schemas* schemas, std::uint16_t id) {
    if (record.schema_id_ != id) look_up_schema(record, schemas, id);
  }

 private:
  static void look_up_schema(Record& record, const Schemas* schemas, std::uint16_t id);
};

}  // namespace detail
}  // namespace faro
