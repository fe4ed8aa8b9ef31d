#include "columns/row_codec.hpp"

#include <optional>

#include "base/errors.hpp"
#include "cluster/cluster.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kRowBufferBytes = 64 * kKiB - kRecordPadding;

Column raw_column(const DataType& type, std::span<const RecordView> records, std::span<const char*> cursors,
                  std::uint32_t RecordView::*end, Arena& arena) {
  const Column column = Column::make(type, records.size(), arena);
  for (std::size_t row = 0; row < records.size(); ++row)
    column.as<std::string_view>()[row] = {cursors[row], records[row].data + records[row].*end};
  return column;
}

/// The record of a row whose fields are all raw and lie side by side, and so need no copy.
std::optional<RecordView> record_in_place(const RowLayout& layout, const Batch& fields, std::size_t row) {
  RecordView record{};
  for (std::size_t index = 0;; ++index) {
    if (index == layout.hashed_fields) record.route = record.size;
    if (index == layout.key_fields) record.key_size = record.size;
    if (index == layout.first_value_field) record.value_offset = record.size;
    if (index == layout.fields.size()) return record;
    if (!layout.fields[index].is_raw) return std::nullopt;
    const std::string_view bytes = fields.columns[index].as<std::string_view>()[row];
    if (index == 0) record.data = bytes.data();
    if (bytes.data() != record.data + record.size) return std::nullopt;
    record.size += static_cast<std::uint32_t>(bytes.size());
  }
}

}  // namespace

void RowEncoder::write(const Batch& fields, RecordSink& sink) {
  std::array<std::size_t, kBatchRecords> all_sizes;
  for (std::size_t first = 0; first < fields.rows;) {
    std::span<std::size_t> sizes(all_sizes.data(), std::min(kBatchRecords, fields.rows - first));
    measure(fields, first, sizes);
    while (!sizes.empty()) {
      const bool is_long = sizes.front() > kRowBufferBytes && sizes.front() <= 3 * Cluster::kLongestRecordBytes;
      std::optional<RecordView> whole = is_long ? record_in_place(layout_, fields, first) : std::nullopt;
      const std::size_t count = whole ? 1 : place(sizes);
      if (!whole) store(fields, first, count);
      sink.write({whole ? &*whole : records_.data(), count});
      first += count;
      sizes = sizes.subspan(count);
    }
  }
  if (buffer_.size() > kRowBufferBytes) buffer_ = {};
}

void RowEncoder::measure(const Batch& fields, std::size_t first, std::span<std::size_t> sizes) const {
  std::ranges::fill(sizes, 0);
  for (auto column = fields.columns.begin(); const RowLayout::Field& field : layout_.fields)
    add_cell_sizes(*column++, first, field.format, sizes);
}

std::size_t RowEncoder::place(std::span<const std::size_t> sizes) {
  if (!buffer_ || sizes.front() > buffer_.size()) {
    if (sizes.front() > 3 * Cluster::kLongestRecordBytes)
      fail(kBadData, "a row and its key are over {} together", describe_size(3 * Cluster::kLongestRecordBytes));
    buffer_ = {};
    buffer_ = memory_.allocate_large(std::max(sizes.front(), kRowBufferBytes));
  }
  std::size_t count = 0;
  for (std::size_t used = 0; count < sizes.size() && used + sizes[count] <= buffer_.size(); used += sizes[count++])
    records_[count].data = cursors_[count] = buffer_.data() + used;
  return count;
}

void RowEncoder::store(const Batch& fields, std::size_t first, std::size_t count) {
  const std::span<char*> cursors(cursors_.data(), count);
  const auto note_size = [&](std::uint32_t RecordView::*member) {
    for (std::size_t row = 0; row < count; ++row)
      records_[row].*member = static_cast<std::uint32_t>(cursors[row] - records_[row].data);
  };
  for (std::size_t index = 0;; ++index) {
    if (index == layout_.hashed_fields) note_size(&RecordView::route);
    if (index == layout_.key_fields) note_size(&RecordView::key_size);
    if (index == layout_.first_value_field) note_size(&RecordView::value_offset);
    if (index == layout_.fields.size()) return note_size(&RecordView::size);

    if (!layout_.fields[index].is_raw) {
      store_cells(fields.columns[index], first, layout_.fields[index].format, cursors);
      continue;
    }
    const std::string_view* bytes = fields.columns[index].as<std::string_view>() + first;
    for (char*& at : cursors) {
      copy_bytes(at, *bytes);
      at += bytes++->size();
    }
  }
}

RowDecoder::RowDecoder(const RowLayout& layout, std::vector<std::size_t> wanted)
    : layout_(layout), wanted_(std::move(wanted)), is_wanted_(layout.fields.size()) {
  for (const std::size_t field : wanted_) {
    is_wanted_[field] = true;
    end_ = std::max(end_, field + 1);
    if (field < layout.first_value_field) key_end_ = std::max(key_end_, field + 1);
  }
}

Batch RowDecoder::decode(std::span<const RecordView> records, Arena& arena) const {
  auto* const fields = arena.allocate<Column>(end_);
  const std::span cursors(arena.allocate<const char*>(records.size()), records.size());
  const auto read = [&](std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      const RowLayout::Field& field = layout_.fields[index];
      if (field.is_raw) {
        fields[index] =
            raw_column(field.type, records, cursors,
                       index < layout_.first_value_field ? &RecordView::key_size : &RecordView::size, arena);
      } else if (is_wanted_[index]) {
        fields[index] = load_cells(field.type, field.format, cursors, arena);
      } else {
        for (const char*& at : cursors) at = skip_cell(field.type, field.format, at);
      }
    }
  };
  if (key_end_ != 0) std::ranges::transform(records, cursors.begin(), &RecordView::data);
  read(0, key_end_);
  std::ranges::transform(records, cursors.begin(), [](const RecordView& record) { return record.value().data(); });
  read(layout_.first_value_field, end_);

  auto* const columns = arena.allocate<Column>(wanted_.size());
  std::ranges::transform(wanted_, columns, [fields](std::size_t field) { return fields[field]; });
  return {{columns, wanted_.size()}, records.size()};
}

void RowDecoder::decode(std::span<const RecordView> records, Arena& arena, const BatchSink& sink) const {
  const std::size_t most_rows = batch_rows_for(wanted_.size());
  for (std::size_t first = 0; first < records.size(); first += most_rows) {
    arena.reset();
    sink(decode(records.subspan(first, std::min(most_rows, records.size() - first)), arena));
  }
}

}  // namespace faro::detail
