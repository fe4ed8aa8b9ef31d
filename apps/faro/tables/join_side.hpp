#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "faro/format.hpp"
#include "faro/record.hpp"
#include "tables/buffer.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {

/// What one input gives to the lines of a join. Threads may share it.
///
/// As with GNU join's `-o auto`, every record gives as many fields as the input's first line has. They are its rest:
/// each field that is not in the key, after a separator. In JSONL the rest is the whole record.
class JoinSide {
 public:
  /// `fill` stands for a field that is missing or empty. `warn` is told of the first record that loses a value.
  JoinSide(TableKey key, Format format, const Columns& columns, std::string_view fill, Warn warn);

  [[nodiscard]] const TableKey& key() const { return key_; }

  /// A view of the record, or of `room`, which must be empty. Throws BadRecord.
  [[nodiscard]] std::string_view rest_of(const Record& record, Buffer& room) const;
  /// In place of the rest, where this side has no record.
  [[nodiscard]] std::string_view missing_rest() const { return missing_rest_; }

 private:
  void check_surplus(const Record& record) const;

  TableKey key_;
  Format format_;
  std::size_t width_;
  std::string fill_;
  Warn warn_;
  std::vector<std::size_t> rest_fields_;
  /// Whether the rest of a record of the usual width is simply its end.
  bool is_rest_whole_ = false;
  std::string missing_rest_;
  mutable std::atomic<bool> has_warned_ = false;
};

}  // namespace faro::tool
