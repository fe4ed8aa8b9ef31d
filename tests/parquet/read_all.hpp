#pragma once

#include <numeric>

#include "columns/print_value.hpp"
#include "formats/parquet/file_reader.hpp"

namespace faro::test {

/// Each row of a file as JSON, up to `most_rows`. It looks at all statistics too. Throws Error.
inline std::string read_parquet(const detail::TaskResources& task, const std::string& path, std::uint64_t most_rows) {
  using namespace detail;
  const std::unique_ptr<File> file = posix_file_system().open(path, FileSystem::Mode::kRead);
  const parquet::FileReader reader(task.memory, *file, path);
  std::vector<std::size_t> columns(reader.schema().columns.size());
  std::iota(columns.begin(), columns.end(), 0);
  StringWriter out;
  const auto print = [&](const Batch& batch) {
    for (std::size_t cell = 0; cell < batch.rows * columns.size(); ++cell) {
      print_json(batch.columns[cell % columns.size()], cell / columns.size(), out);
      out.append_bits((cell + 1) % columns.size() != 0 ? ' ' : '\n');
    }
  };
  reader.read_footer([&](const parquet::RowGroup& group, std::uint64_t) {
    Arena arena(task.memory);
    for (std::size_t leaf = 0; leaf < group.columns.size(); ++leaf)
      static_cast<void>(facts_of(reader.schema().leaves[leaf], group.columns[leaf].meta_data, true, arena));
    const std::uint64_t rows = std::min(static_cast<std::uint64_t>(group.num_rows), most_rows);
    most_rows -= rows;
    reader.read(task, group, columns, 0, rows, print);
  });
  return std::string(out.view());
}

}  // namespace faro::test
