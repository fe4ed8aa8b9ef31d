#pragma once

#include <memory>
#include <vector>

#include "faro/detail/key_codec.hpp"
#include "faro/record.hpp"
#include "formats/text/value_rules.hpp"
#include "jobs/quote_watch.hpp"
#include "table/operators/derived_row.hpp"

namespace faro::detail {

/// What is built from a record may be as long as the longest record of the least cap, or else little longer than this
/// one.
[[nodiscard]] inline std::size_t longest_copy_bytes(const Record& record) {
  constexpr std::size_t kMostGrowthBytes = 1 << 20;
  constexpr std::size_t kAlwaysFitsBytes = 8 << 20;
  return std::max(record.bytes().size() + kMostGrowthBytes, kAlwaysFitsBytes);
}

/// Some fields of a record, as bytes that are equal exactly when the fields are. Threads may share it.
///
/// One field is its own key. Several are each written as a text is in any key, which keeps their order. `partition`
/// hashes these bytes, so they never change.
class RecordKey {
 public:
  /// `warn` is told, on a task thread, if the records look like CSV.
  RecordKey(std::vector<Field> fields, const Format& format, ValueRules rules, const Warn& warn);
  /// A record's text, or in CSV all its fields.
  [[nodiscard]] static RecordKey whole_record(const Format& format);
  /// The first bytes of a record of a fixed size.
  [[nodiscard]] static RecordKey first_bytes(std::size_t count);

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  /// Whether it is the whole text of a record.
  [[nodiscard]] bool is_text() const { return shape_ == Shape::kText; }

  /// Adds the key to the row, and returns it. Throws BadRecord.
  [[gnu::always_inline]] std::string_view add_to(DerivedRow& row, const Record& record) const {
    if (quote_watch_) quote_watch_->look_at(record);
    return shape_ == Shape::kOneField ? row.add_view(record.canonical_field(fields_.front())) : add_other(row, record);
  }

  /// Calls `visit(value)` for each of fields(). In JSONL a value is JSON.
  template <class Visit>
  void for_each_value(std::string_view key, const Visit& visit) const {
    if (shape_ == Shape::kOneField) return visit(key);
    for (std::string room; !key.empty();) visit(take_value(key, room));
  }

  /// How many of the key's fields are missing: empty, JSON's null or NaN, or what `--null` gave.
  [[nodiscard]] std::size_t count_missing(std::string_view key) const;

  /// Whether the bytes of keys are in the order of `--sorted`, which is field by field, as `faro sort -k` has it.
  [[nodiscard]] bool is_own_order() const { return !is_json_ || shape_ == Shape::kText; }
  /// Where they are not: writes bytes that are.
  void write_order(std::string_view key, ByteWriter& out) const;

 private:
  enum class Shape { kOneField, kFields, kAllFields, kText, kFirstBytes };

  RecordKey(Shape shape, bool is_json) : shape_(shape), is_json_(is_json) {}

  std::string_view add_other(DerivedRow& row, const Record& record) const;
  /// A view of the key, or of `room` if the value has escapes.
  [[nodiscard]] static std::string_view take_value(std::string_view& key, std::string& room);

  Shape shape_;
  bool is_json_;
  std::vector<Field> fields_;
  ValueRules rules_;
  std::size_t first_bytes_ = 0;
  std::shared_ptr<QuoteWatch> quote_watch_;
};

}  // namespace faro::detail
