#include "formats/parquet/row_group_writer.hpp"

namespace faro::detail::parquet {

RowGroupWriter::RowGroupWriter(const TaskResources& task, const FileSchema& schema, PageCodec codec, ByteWriter& out)
    : task_(task),
      schema_(schema),
      out_(out),
      page_bytes_(std::clamp<std::size_t>(task.memory.fair_share_bytes() / 16 / schema.leaves.size(), 2 * kKiB, kMiB)),
      store_(task, codec),
      arena_(task.memory) {}

RowGroupWriter::Entries RowGroupWriter::without_nulls(const SchemaNode& node, const Column& column, Entries entries) {
  Entries inner = entries;
  inner.definitions = arena_.allocate<std::uint8_t>(entries.size);
  if (entries.are_all_present && column.validity == nullptr) {
    std::fill_n(inner.definitions, entries.size, node.definition);
    return inner;
  }
  auto* const rows = arena_.allocate<std::uint32_t>(entries.size);
  inner.are_all_present = false;
  for (std::size_t entry = 0; entry < entries.size; ++entry) {
    const bool is_present = entries.rows[entry] != kNullRow && column.is_valid(entries.rows[entry]);
    inner.definitions[entry] = is_present ? node.definition : entries.definitions[entry];
    rows[entry] = is_present ? entries.rows[entry] : kNullRow;
  }
  inner.rows = rows;
  return inner;
}

RowGroupWriter::Entries RowGroupWriter::elements_of(const SchemaNode& node, const Column& column, Entries entries) {
  const auto list_at = [&](std::size_t entry) {
    return entries.rows[entry] != kNullRow ? column.as<ListSlot>()[entries.rows[entry]] : ListSlot{};
  };
  std::size_t size = 0;
  for (std::size_t entry = 0; entry < entries.size; ++entry) size += std::max(list_at(entry).size, 1U);
  auto* const rows = arena_.allocate<std::uint32_t>(size);
  const Entries inner{size, arena_.allocate<std::uint8_t>(size), arena_.allocate<std::uint8_t>(size), rows};
  for (std::size_t entry = 0, at = 0; entry < entries.size; ++entry) {
    const ListSlot list = list_at(entry);
    for (std::uint32_t element = 0; element < std::max(list.size, 1U); ++element, ++at) {
      inner.definitions[at] = static_cast<std::uint8_t>(entries.definitions[entry] + (list.size != 0 ? 1 : 0));
      inner.repetitions[at] = element != 0 ? node.repetition : entries.repetitions[entry];
      rows[at] = list.size != 0 ? list.offset + element : kNullRow;
    }
  }
  return inner;
}

void RowGroupWriter::write_leaf(std::size_t number, const Column& column, Entries entries) {
  const Leaf& leaf = schema_.leaves[number];
  Rows present(entries.rows, entries.size);
  if (!entries.are_all_present) {
    auto* const kept = arena_.allocate<std::uint32_t>(entries.size);
    std::size_t count = 0;
    for (const std::uint32_t row : present) {
      kept[count] = row;
      count += row != kNullRow ? 1 : 0;
    }
    present = {kept, count};
  }
  const std::size_t values = present.size();
  char* const raw = raw_of_column(leaf, column, present, arena_);
  if (!leaf.is_byte_array()) value_bytes_ += values * leaf.width;
  for (std::size_t value = 0; leaf.is_byte_array() && value < values; ++value)
    value_bytes_ += bytes_of_raw(leaf, raw + value * leaf.width).size();
  chunks_[number].write({batch_rows_, entries.size, entries.definitions,
                         leaf.max_repetition != 0 ? entries.repetitions : nullptr, values, raw});
}

void RowGroupWriter::shred(const SchemaNode& node, const Column& column, Entries entries, unsigned outer_definition) {
  if (node.definition != outer_definition) {
    entries = without_nulls(node, column, entries);
  } else if (column.validity != nullptr) {
    const auto is_null = [&](std::uint32_t row) { return row != kNullRow && !column.is_valid(row); };
    if (std::ranges::any_of(Rows(entries.rows, entries.size), is_null))
      fail(kBadData, "the map {} has a null key, which Parquet cannot hold", schema_.leaves[node.first_leaf].path[0]);
  }
  if (!node.type.is_nested()) return write_leaf(node.first_leaf, column, entries);
  const bool is_list = node.type.physical() == Physical::kList;
  if (is_list) entries = elements_of(node, column, entries);
  for (std::size_t child = 0; child < node.children.size(); ++child)
    shred(node.children[child], column.children[child], entries, node.definition + (is_list ? 1U : 0U));
}

void RowGroupWriter::write(const Batch& batch) {
  for (std::size_t leaf = chunks_.size(); leaf < schema_.leaves.size(); ++leaf)
    chunks_.emplace_back(task_.memory, store_, schema_.leaves[leaf], page_bytes_);
  batch_rows_ = batch.rows;
  for (std::size_t column = 0; column < batch.columns.size(); ++column) {
    arena_.reset();
    auto* const zeros = arena_.allocate_zeros<std::uint8_t>(batch.rows);
    shred(schema_.columns[column], batch.columns[column],
          {batch.rows, zeros, zeros, row_range(0, batch.rows, arena_).data(), true}, 0);
  }
  rows_ += static_cast<std::int64_t>(batch.rows);
  if (rows_ >= kMostRows || value_bytes_ >= kMostBytes) flush();
}

void RowGroupWriter::flush() {
  if (rows_ == 0) return;
  RowGroup group{.num_rows = std::exchange(rows_, 0)};
  for (ChunkWriter& writer : chunks_) {
    const ColumnChunk& chunk =
        group.columns.emplace_back(ColumnChunk{.meta_data = writer.finish(group.total_compressed_size)});
    group.total_compressed_size += chunk.meta_data.total_compressed_size;
    group.total_byte_size += chunk.meta_data.total_uncompressed_size;
  }
  GrowingBytes& metadata = store_.start_page();
  write_row_group(std::move(group), metadata);
  out_.append_bits(std::uint64_t{metadata.size()});
  out_.append(metadata.view());
  for (const ChunkWriter& chunk : chunks_) chunk.copy_to(out_);
  chunks_.clear();
  store_.clear();
  value_bytes_ = 0;
}

}  // namespace faro::detail::parquet
