#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "faro/format.hpp"
#include "faro/record.hpp"
#include "jobs/line_writer.hpp"
#include "jobs/record_key.hpp"

namespace faro::detail {

/// What one input gives to the lines of a join. Threads may share it.
///
/// As with GNU join's `-o auto`, every record gives as many fields as the input's first line has. They are its rest:
/// each field that is not in the key, after a separator. In JSONL the rest is the whole record.
class JoinedInput {
 public:
  /// `fill` stands for a field that is missing or empty. `warn` is told of the first record that loses a value.
  JoinedInput(RecordKey key, const Columns& columns, Format output, std::string_view fill, Warn warn);

  [[nodiscard]] const RecordKey& key() const { return key_; }

  /// Calls `visit(index)` for each field of the rest. There may be millions, so no list of them is kept.
  template <class Visit>
  void for_each_rest_field(const Visit& visit) const {
    auto next_key = key_columns_.begin();
    for (std::size_t index = 0; index < width_; ++index) {
      if (next_key == key_columns_.end() || *next_key != index) {
        visit(index);
      } else {
        ++next_key;
      }
    }
  }

  /// Whether the input has no line at all. It then keeps its place as one field.
  [[nodiscard]] bool is_empty() const { return width_ == 0; }

  /// Throws BadRecord.
  void add_rest(const Record& record, DerivedRow& row) const;
  /// In place of the rest, where this side has no record.
  void write_missing_rest(LineWriter& line) const;
  /// A field as the output writes it. A view of the record, or of `room`.
  [[nodiscard]] std::string_view output_field(const Record& record, std::size_t index, std::string& room) const;

 private:
  void check_surplus(const Record& record) const;

  RecordKey key_;
  Format output_;
  /// Whether the output writes a field as the input does.
  bool keeps_quoting_;
  std::size_t width_;
  std::string fill_;
  Warn warn_;
  /// In order, each once.
  std::vector<std::size_t> key_columns_;
  /// Whether the rest of a record of the usual width is simply its end.
  bool is_rest_whole_ = false;
  mutable std::atomic<bool> has_warned_ = false;
};

}  // namespace faro::detail
