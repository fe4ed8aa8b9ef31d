#include "formats/parquet/file_reader.hpp"

#include <cmath>

#include "formats/parquet/row_group_reader.hpp"

namespace faro::detail::parquet {
namespace {

/// The size of the footer, and the magic.
constexpr std::size_t kTailBytes = 8;
constexpr const char* kEncrypted = "it is encrypted, and faro does not read Parquet's encryption";

std::string read_text(File& file, std::uint64_t offset, std::size_t size) {
  std::string text(size, '\0');
  text.resize(file.read_at(offset, text));
  return text;
}

/// The least and the greatest, if the statistics have them in an order that can be trusted.
std::optional<std::array<std::string_view, 2>> stored_bounds(const Leaf& leaf, const Statistics& statistics,
                                                             bool has_type_order) {
  const TypeId id = leaf.type.id;
  const bool is_bytes = leaf.physical >= PhysicalType::kByteArray;
  // Writers have disagreed about the order of every other kind of bytes.
  if (id == TypeId::kNull || leaf.physical == PhysicalType::kInt96 || !leaf.obstacle.empty() ||
      (is_bytes && leaf.type.physical() != Physical::kString)) {
    return std::nullopt;
  }
  if (has_type_order && statistics.min_value && statistics.max_value)
    return {{*statistics.min_value, *statistics.max_value}};
  const bool is_signed = !is_bytes && (id < TypeId::kUint8 || id > TypeId::kUint64);
  if (is_signed && statistics.min && statistics.max) return {{*statistics.min, *statistics.max}};
  return std::nullopt;
}

}  // namespace

bool has_magic(File& file) {
  // The first page's header starts with this byte. Text may start with the magic alone.
  constexpr char kFirstField = 0x15;
  const std::string start = read_text(file, 0, kMagic.size() + 1);
  if (!start.starts_with(kMagic) && !start.starts_with(kEncryptedMagic)) return false;
  const std::uint64_t size = file.status().size_bytes;
  return start.back() == kFirstField ||
         (size > kTailBytes && start.starts_with(read_text(file, size - kMagic.size(), kMagic.size())));
}

FileReader::FileReader(TaskMemory& memory, File& file, std::string name)
    : memory_(memory), name_(std::move(name)), file_{nullptr, &file, 0, file.status().size_bytes} {
  naming_file([this] {
    find_footer();
    Cursor in(footer_, {&memory_});
    schema_ = FileSchema::of(read_file_metadata(in).schema);
  });
}

void FileReader::naming_file(const std::function<void()>& action) const {
  try {
    action();
  } catch (const BadFile& fault) {
    fail(kBadData, "{}: {}", name_, fault.what());
  }
}

void FileReader::find_footer() {
  const std::string start = read_text(*file_.file, 0, kMagic.size());
  if (start == kEncryptedMagic) throw BadFile(kEncrypted);
  if (start != kMagic) throw BadFile(start.empty() ? "it is empty, and so not Parquet" : "it is not Parquet");
  const bool has_room = file_.size >= kMagic.size() + kTailBytes;
  const std::string tail = has_room ? read_text(*file_.file, file_.size - kTailBytes, kTailBytes) : "";
  if (tail.size() != kTailBytes || !tail.ends_with(kMagic))
    throw BadFile("it has no footer: it has been cut short, or is still being written");
  const auto size = load<std::uint32_t>(tail.data());
  footer_ = file_.slice(file_.size - kTailBytes - size, size);
}

void FileReader::set_int96_type(std::size_t column, const DataType& type) {
  SchemaNode& node = schema_.columns[column];
  Leaf& leaf = schema_.leaves[node.first_leaf];
  if (node.type.id == TypeId::kTimestamp && leaf.physical == PhysicalType::kInt96 && type.id == TypeId::kTimestamp)
    node.type = leaf.type = type;
}

void FileReader::check(const RowGroup& group) const {
  require_sound(group.columns.size() == schema_.leaves.size(), "a row group does not have the schema's columns");
  require_sound(static_cast<std::uint64_t>(group.num_rows) < kMostRows, "a row group has a bad number of rows");
  for (auto leaf = schema_.leaves.begin(); const ColumnChunk& chunk : group.columns) {
    if (chunk.crypto_metadata) throw BadFile(kEncrypted);
    const bool has_lists = (leaf++)->max_repetition != 0 && group.num_rows != 0;
    const std::int64_t entries = chunk.meta_data.num_values;
    require_sound(has_lists ? entries >= group.num_rows : entries == group.num_rows,
                  "a column does not have the rows of its row group");
  }
}

FileMetaData FileReader::read_footer(const std::function<void(const RowGroup&, std::uint64_t)>& visit) const {
  FileMetaData metadata;
  std::uint64_t rows = 0;
  naming_file([&] {
    Cursor in(footer_, {&memory_, Windows::kMostBytes});
    metadata = read_file_metadata(in, [&](const RowGroup& group, std::uint64_t place) {
      check(group);
      rows += static_cast<std::uint64_t>(group.num_rows);
      visit(group, place);
    });
    if (metadata.encryption_algorithm) throw BadFile(kEncrypted);
    // Some writers leave the file's own count at zero.
    require_sound(metadata.num_rows == 0 || static_cast<std::uint64_t>(metadata.num_rows) == rows,
                  "its row groups do not have as many rows as it says");
  });
  return metadata;
}

RowGroup FileReader::row_group_at(std::uint64_t place) const {
  RowGroup group;
  naming_file([&] {
    Cursor in(footer_.after(place), {&memory_});
    check(group = read_row_group(in));
  });
  return group;
}

void FileReader::read(const TaskResources& task, const RowGroup& group, std::span<const std::size_t> columns,
                      std::uint64_t first_row, std::uint64_t end_row, const BatchSink& sink) const {
  RowGroupReader reader(task, schema_, columns, name_);
  reader.open(group, file_, first_row);
  for (std::uint64_t row = first_row; row != end_row;) {
    task.throw_if_cancelled();
    const Batch batch = reader.next(end_row - row);
    row += batch.rows;
    if (row == static_cast<std::uint64_t>(group.num_rows)) reader.require_end();
    sink(batch);
  }
}

ChunkFacts facts_of(const Leaf& leaf, const ColumnMetaData& chunk, bool has_type_order, Arena& arena) {
  if (!chunk.statistics) return {};
  const Statistics& statistics = *chunk.statistics;
  const auto bounds = stored_bounds(leaf, statistics, has_type_order);
  // Some writers leave the count of nulls at zero when they have gathered no statistics.
  ChunkFacts facts{statistics.null_count != 0 || !bounds, statistics.null_count != chunk.num_values};
  if (!bounds) return facts;
  auto* const raw = reinterpret_cast<char*>(arena.allocate<Int128>(2 + std::min(leaf.width, kLongestString)));
  for (char* at = raw; const std::string_view bound : *bounds) {
    if (bound.size() > kLongestString || (!leaf.is_byte_array() && bound.size() != leaf.width)) return facts;
    if (leaf.physical == PhysicalType::kBoolean && (bound.front() & ~1) != 0) return facts;
    leaf.is_byte_array() ? store(at, arena.copy(bound)) : copy_bytes(at, bound);
    at += leaf.width;
  }
  const Column column = column_of_raw(leaf, leaf.type, raw, 2, arena);
  if (leaf.type.is_floating()) {
    if (std::isnan(column.as<double>()[0]) || std::isnan(column.as<double>()[1])) return facts;
    // Statistics leave NaN out, and it is greater than every number.
    column.as<double>()[1] = std::nan("");
  }
  facts.bounds = column;
  return facts;
}

}  // namespace faro::detail::parquet
