#include "jobs/join_side.hpp"

#include "base/errors.hpp"
#include "table/operators/derived_row.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace faro::detail {

JoinedInput::JoinedInput(RecordKey key, const Columns& columns, Format output, std::string_view fill, Warn warn)
    : key_(std::move(key)),
      output_(std::move(output)),
      keeps_quoting_(columns.format().kind == output_.kind && columns.format().separator == output_.separator),
      width_(columns.count()),
      warn_(std::move(warn)) {
  output_.append_field(fill_, fill);
  std::set<std::size_t> in_key;
  for (const Field& field : key_.fields()) {
    if (field.index() && *field.index() < width_) in_key.insert(*field.index());
  }
  key_columns_.assign(in_key.begin(), in_key.end());
  const bool key_is_start = !in_key.empty() && key_columns_.back() + 1 == in_key.size();
  is_rest_whole_ = key_is_start && fill.empty() && keeps_quoting_ && !output_.splits_at_blanks;
}

void JoinedInput::add_rest(const Record& record, DerivedRow& row) const {
  if (output_.kind == Format::Kind::kJsonl) return static_cast<void>(row.add_view(record.text()));
  const std::size_t count = record.field_count();
  if (count == width_ && is_rest_whole_) {
    const std::string_view before = record.raw_field(key_columns_.back());
    const std::string_view text = record.text();
    return static_cast<void>(row.add_view({before.data() + before.size(), text.data() + text.size()}));
  }
  if (count > width_) check_surplus(record);
  const std::size_t limit = longest_copy_bytes(record);
  ByteWriter& room = row.room_for(std::min(record.bytes().size() + width_ * (fill_.size() + 1), limit));
  std::string requoted;
  for_each_rest_field([&](std::size_t index) {
    const bool is_filled = index >= count || (!fill_.empty() && record.field(index).empty());
    const std::string_view field = is_filled ? fill_ : output_field(record, index, requoted);
    if (room.size() + field.size() >= limit) {
      fail(kBadUsage,
           "{}: with its fields filled and quoted, the record is over 8 MiB, and over 1 MiB longer than it was: give a "
           "shorter -e",
           record.origin());
    }
    room.append_bits(output_.separator);
    room.append(field);
  });
  row.add_written();
}

std::string_view JoinedInput::output_field(const Record& record, std::size_t index, std::string& room) const {
  if (keeps_quoting_) return record.raw_field(index);
  if (!output_.needs_quotes(record.field(index))) return record.field(index);
  room.clear();
  output_.append_field(room, record.field(index));
  return room;
}

void JoinedInput::write_missing_rest(LineWriter& line) const {
  if (output_.kind == Format::Kind::kJsonl) return line.add("null");
  for (std::size_t left = is_empty() ? 1 : width_ - key_columns_.size(); left != 0; --left) {
    line.add(output_.separator);
    line.add(fill_);
  }
}

void JoinedInput::check_surplus(const Record& record) const {
  for (std::size_t index = width_; index < record.field_count() && !has_warned_; ++index) {
    if (record.field(index).empty() || has_warned_.exchange(true)) continue;
    warn_(fmt::format("{}: the record has {} fields, but the first line has {}, so join leaves out the others",
                      record.origin(), record.field_count(), width_));
  }
}

}  // namespace faro::detail
