#include "formats/parquet/row_group_reader.hpp"

namespace faro::detail::parquet {
namespace {

constexpr const char* kLevelsDisagree = "its levels do not agree with one another";

std::vector<std::size_t> leaves_of(const FileSchema& schema, std::span<const std::size_t> columns) {
  std::vector<std::size_t> leaves;
  for (const std::size_t column : columns) {
    const SchemaNode& node = schema.columns[column];
    for (std::size_t leaf = node.first_leaf; leaf != node.end_leaf; ++leaf) leaves.push_back(leaf);
  }
  return leaves;
}

}  // namespace

RowGroupReader::RowGroupReader(const TaskResources& task, const FileSchema& schema,
                               std::span<const std::size_t> columns, const std::string& file_name)
    : schema_(schema),
      columns_(columns),
      file_name_(file_name),
      leaves_(leaves_of(schema, columns)),
      charge_(task.memory.reserve(leaves_.size() * (sizeof(LeafReader) + kBatchRows * sizeof(std::uint32_t)))),
      store_(task, leaves_.size()),
      arena_(task.memory),
      rows_(schema.leaves.size()) {}

void RowGroupReader::naming_column(const std::function<void()>& action) const {
  try {
    action();
  } catch (const BadFile& fault) {
    fail(kBadData, "{}, column {}: {}", file_name_, current_->name(), fault.what());
  } catch (const Error& error) {
    if (current_ == nullptr || (error.kind() != kOutOfMemory && error.kind() != kBadData)) throw;
    fail(error.kind(), "{}, column {}: {}", file_name_, current_->name(), error.what());
  }
}

void RowGroupReader::open(const RowGroup& group, Extent file, std::uint64_t first_row) {
  const auto with_runs = static_cast<std::size_t>(std::ranges::count_if(
      leaves_, [&](std::size_t leaf) { return LeafReader::decodes_ahead(schema_.leaves[leaf]); }));
  const std::size_t run_bytes = std::clamp(2 * kBatchBytes / (with_runs + 1), Windows::kLeastBytes, kBatchBytes);
  naming_column([&] {
    for (const std::size_t leaf : leaves_) {
      current_ = &schema_.leaves[leaf];
      readers_.emplace_back(store_, *current_, group.columns[leaf], file, run_bytes).skip(first_row, arena_);
    }
  });
}

Batch RowGroupReader::next(std::uint64_t most_rows) {
  arena_.reset();
  std::size_t rows = std::min<std::uint64_t>(most_rows, batch_rows_for(leaves_.size()));
  // A leaf that starts a run then ends it with the others'.
  for (const LeafReader& reader : readers_)
    rows = reader.rows_ahead() != 0 ? std::min(rows, reader.rows_ahead()) : rows;
  const std::span columns(arena_.allocate<Column>(columns_.size()), columns_.size());
  naming_column([&] {
    for (LeafReader& reader : readers_) {
      current_ = &reader.leaf();
      rows = reader.prepare(rows);
    }
    for (auto leaf = leaves_.begin(); LeafReader & reader : readers_) {
      current_ = &reader.leaf();
      rows_[*leaf++] = reader.take(rows, arena_);
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const SchemaNode& node = schema_.columns[columns_[column]];
      columns[column] = assemble(node, node.type, {});
      require_sound(columns[column].size == rows, kLevelsDisagree);
    }
  });
  return {columns, rows};
}

void RowGroupReader::require_end() {
  naming_column([&] {
    for (LeafReader& reader : readers_) {
      current_ = &reader.leaf();
      reader.require_end();
    }
  });
}

Column RowGroupReader::assemble_leaf(const SchemaNode& node, const DataType& type, Slots slots) {
  const LeafRows& leaf = rows_[node.first_leaf];
  const Column dense = column_of_raw(*current_, type, leaf.raw, leaf.values, arena_);
  if (leaf.values == leaf.entries) return dense;
  auto* const sources = arena_.allocate<std::uint32_t>(leaf.entries);
  std::size_t size = 0;
  for (std::uint32_t next = 0; const unsigned level : std::span(leaf.definitions, leaf.entries)) {
    const bool is_present = level == node.definition;
    sources[size] = is_present ? next : kNullRow;
    next += is_present ? 1 : 0;
    size += level >= slots.definition ? 1 : 0;
  }
  return size == dense.size ? dense : take(dense, {sources, size}, arena_);
}

Column RowGroupReader::assemble(const SchemaNode& node, const DataType& type, Slots slots) {
  current_ = &schema_.leaves[node.first_leaf];
  if (!type.is_nested()) return assemble_leaf(node, type, slots);
  const LeafRows& leaf = rows_[node.first_leaf];
  const bool is_list = type.physical() == Physical::kList;
  Column column = Column::make(type, leaf.entries, arena_);
  std::size_t size = 0;
  std::uint32_t elements = 0;
  for (std::size_t entry = 0; entry < leaf.entries; ++entry) {
    const unsigned definition = leaf.definition(entry);
    if (leaf.repetition(entry) <= slots.repetition && definition >= slots.definition) {
      if (definition < node.definition) column.set_null(size, arena_);
      if (is_list) column.as<ListSlot>()[size] = {definition > node.definition ? elements : 0, 0};
      ++size;
    }
    if (!is_list || leaf.repetition(entry) > node.repetition || definition <= node.definition) continue;
    ListSlot* const list = size != 0 ? &column.as<ListSlot>()[size - 1] : nullptr;
    require_sound(list != nullptr && list->offset + list->size == elements++ && column.is_valid(size - 1),
                  kLevelsDisagree);
    ++list->size;
  }
  column.size = size;
  const Slots inner = is_list ? Slots{node.definition + 1U, node.repetition} : slots;
  for (std::size_t child = 0; child < node.children.size(); ++child) {
    column.children[child] = assemble(node.children[child], type.members()[child].type, inner);
    require_sound(column.children[child].size == (is_list ? elements : size), kLevelsDisagree);
  }
  return column;
}

}  // namespace faro::detail::parquet
