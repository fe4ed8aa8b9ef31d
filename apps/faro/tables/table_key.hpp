#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/format_options.hpp"
#include "faro/format.hpp"
#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/quote_watch.hpp"

namespace faro::tool {

/// Some fields of a record, as bytes that are equal exactly when the fields are. Threads may share it.
///
/// One field is its own key. Of several, each is escaped and then ended with a NUL, which keeps their order.
/// `partition` hashes these bytes, so they never change.
class TableKey {
 public:
  /// The fields that `list` names, as `F[,F]...`. The one field of a `--fixed` record is its KEY. Throws Error.
  /// `warn` is told, on a task thread, if the records look like CSV.
  TableKey(std::string_view list, const FormatOptions& options, const Format& format, const Columns& columns,
           const Warn& warn);
  /// A record's text, or in CSV all its fields.
  [[nodiscard]] static TableKey whole_record(const Format& format);
  /// The same for every record.
  [[nodiscard]] static TableKey constant(const Format& format);

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  /// A view of the record, or of `room`, which must be empty. Throws BadRecord.
  [[nodiscard]] std::string_view of(const Record& record, Buffer& room) const {
    if (quote_watch_) quote_watch_->look_at(record);
    return shape_ == Shape::kOneField ? record.canonical_field(fields_.front()) : build(record, room);
  }

  /// Calls `visit(value)` for each of fields(). In JSONL a value is JSON.
  template <class Visit>
  void for_each_value(std::string_view key, const Visit& visit) const {
    if (shape_ == Shape::kOneField) return visit(key);
    for (Buffer room; !key.empty();) visit(take_value(key, room));
  }

  /// Appends bytes whose order is that of `--sorted`: field by field, as `faro sort -k` has it.
  void append_order(std::string_view key, Buffer& out) const;
  /// Whether append_order() would append the key itself.
  [[nodiscard]] bool is_own_order() const { return !is_json_ || shape_ == Shape::kText; }

 private:
  enum class Shape { kOneField, kFields, kAllFields, kText, kFixedKey };

  TableKey(Shape shape, const Format& format) : shape_(shape), is_json_(format.kind == Format::Kind::kJsonl) {}

  [[nodiscard]] std::string_view build(const Record& record, Buffer& room) const;
  /// A view of the key, or of `room` if the value has escapes.
  [[nodiscard]] static std::string_view take_value(std::string_view& key, Buffer& room);

  Shape shape_;
  bool is_json_;
  std::vector<Field> fields_;
  std::size_t fixed_key_bytes_ = 0;
  std::shared_ptr<QuoteWatch> quote_watch_;
};

/// For an option that takes `F[,F]...`, and may be repeated.
inline void add_fields(std::optional<std::string>& list, std::string_view more) {
  list = (list ? *list + ',' : "") + std::string(more);
}

}  // namespace faro::tool
