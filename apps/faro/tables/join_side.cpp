#include "tables/join_side.hpp"

#include <algorithm>
#include <utility>

namespace faro::tool {

JoinSide::JoinSide(TableKey key, Format format, const Columns& columns, std::string_view fill, Warn warn)
    : key_(std::move(key)), format_(std::move(format)), width_(columns.count()), warn_(std::move(warn)) {
  if (format_.kind == Format::Kind::kJsonl) missing_rest_ = "null";
  format_.append_field(fill_, fill);
  for (std::size_t index = 0; index < width_; ++index) {
    if (std::ranges::find(key_.fields(), index, &Field::index) != key_.fields().end()) continue;
    rest_fields_.push_back(index);
    missing_rest_ += format_.separator + fill_;
  }
  is_rest_whole_ = fill.empty() && !rest_fields_.empty() && rest_fields_.front() != 0 &&
                   rest_fields_.front() + rest_fields_.size() == width_;
}

std::string_view JoinSide::rest_of(const Record& record, Buffer& room) const {
  if (format_.kind == Format::Kind::kJsonl) return record.text();
  const std::size_t count = record.field_count();
  if (count == width_ && is_rest_whole_) {
    const std::string_view before = record.raw_field(rest_fields_.front() - 1);
    const std::string_view text = record.text();
    return {before.data() + before.size(), text.data() + text.size()};
  }
  if (count > width_) check_surplus(record);
  for (const std::size_t index : rest_fields_) {
    const bool is_filled = index >= count || (!fill_.empty() && record.field(index).empty());
    room.push_back(format_.separator);
    room.append(is_filled ? fill_ : record.raw_field(index));
  }
  return view_of(room);
}

void JoinSide::check_surplus(const Record& record) const {
  for (std::size_t index = width_; index < record.field_count() && !has_warned_; ++index) {
    if (record.field(index).empty() || has_warned_.exchange(true)) continue;
    warn_(fmt::format("{}: the record has {} fields, but the first line has {}, so join leaves out the others",
                      record.origin(), record.field_count(), width_));
  }
}

}  // namespace faro::tool
