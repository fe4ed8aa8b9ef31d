#include "commands/inspect_parquet.hpp"

#include "base/log.hpp"
#include "formats/parquet/file_reader.hpp"
#include "formats/parquet/page_codecs.hpp"

namespace faro::tool {

bool inspect_parquet(const std::string& path) {
  using namespace detail;
  if (posix_file_system().status(path).type != FileStatus::Type::kRegular) return false;
  const std::unique_ptr<File> file = posix_file_system().open(path, FileSystem::Mode::kRead);
  if (!parquet::has_magic(*file)) return false;
  MemoryPool pool(16 * kMiB, 1, 16 * kMiB);
  TaskMemory memory(pool);
  const parquet::FileReader reader(memory, *file, path);
  const std::vector<parquet::SchemaNode>& columns = reader.schema().columns;

  std::vector<double> column_bytes(columns.size());
  std::vector<std::string_view> codecs(columns.size());
  std::string groups = "row group\trows\tbytes\n";
  std::uint64_t count = 0;
  std::uint64_t rows = 0;
  const parquet::FileMetaData footer = reader.read_footer([&](const parquet::RowGroup& group, std::uint64_t) {
    double group_bytes = 0;
    for (std::size_t column = 0; column < columns.size(); ++column) {
      for (std::size_t leaf = columns[column].first_leaf; leaf != columns[column].end_leaf; ++leaf) {
        const parquet::ColumnMetaData& chunk = group.columns[leaf].meta_data;
        column_bytes[column] += static_cast<double>(chunk.total_compressed_size);
        group_bytes += static_cast<double>(chunk.total_compressed_size);
        codecs[column] = name_of(chunk.codec);
      }
    }
    groups += fmt::format("{}\t{}\t{:.0f}\n", count++, group.num_rows, group_bytes);
    rows += static_cast<std::uint64_t>(group.num_rows);
  });
  fmt::print("# {}: {} in {}, written by {}\ncolumn\ttype\tcodec\tbytes\n", printable(path), counted(rows, "row"),
             counted(count, "row group"),
             footer.created_by.empty() ? "an unnamed program" : printable(footer.created_by));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    fmt::print("{}\t{}\t{}\t{:.0f}\n", printable(columns[column].name), printable(columns[column].type.name()),
               codecs[column], column_bytes[column]);
  }
  fmt::print("\n{}", groups);
  return true;
}

}  // namespace faro::tool
