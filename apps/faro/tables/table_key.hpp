#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input.hpp"
#include "faro/format.hpp"
#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/quote_watch.hpp"

namespace faro::tool {

constexpr std::size_t kMostGrowthBytes = 1 << 20;

/// What is built from a record lies on the heap, which has room for the longest record of the least cap, or for this
/// one and little more.
[[nodiscard]] inline std::size_t longest_copy_bytes(const Record& record) {
  constexpr std::size_t kAlwaysFitsBytes = 8 << 20;
  return std::max(record.bytes().size() + kMostGrowthBytes, kAlwaysFitsBytes);
}

/// Some fields of a record, as bytes that are equal exactly when the fields are. Threads may share it.
///
/// One field is its own key. Of several, each is escaped and then ended with a NUL, which keeps their order.
/// `partition` hashes these bytes, so they never change.
class TableKey {
 public:
  /// Collective. The fields that `list` names, as `F[,F]...`. The one field of a `--fixed` record is its KEY. Throws
  /// Error. `warn` is told, on a task thread, if the records look like CSV.
  TableKey(std::string_view list, Input& input, const Warn& warn);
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

  /// How many of the key's fields are missing: empty, JSON's null or NaN, or what `--null` gave.
  [[nodiscard]] std::size_t count_missing(std::string_view key) const;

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
  ValueRules rules_;
  std::size_t fixed_key_bytes_ = 0;
  std::shared_ptr<QuoteWatch> quote_watch_;
};

/// `--match-missing`. Where fields have names or quotes, an empty one is a missing value, which equals no other.
class MissingKeys {
 public:
  /// It changes this object, which must outlive it.
  [[nodiscard]] Option option() {
    return {0, "match-missing", "", "empty and null keys equal each other, also in CSV, JSONL and under a header",
            [this](std::string_view) { match_ = true; }};
  }

  [[nodiscard]] bool are_unequal(const Input& input) const {
    return !match_ && (input.has_syntax() || input.options().has_names() || !input.value_rules().nulls.empty());
  }

 private:
  bool match_ = false;
};

/// For an option that takes `F[,F]...`, and may be repeated.
inline void add_fields(std::optional<std::string>& list, std::string_view more) {
  list = (list ? *list + ',' : "") + std::string(more);
}

}  // namespace faro::tool
