#pragma once

#include "dataset/engine.hpp"
#include "faro/detail/input_paths.hpp"
#include "formats/parquet/file_reader.hpp"
#include "io/file_list.hpp"
#include "table/plan/table_source.hpp"
#include "table/sources/text_source.hpp"

namespace faro::detail {

/// Collective. Whether the first of the files is Parquet, by its content or its name.
[[nodiscard]] bool starts_with_parquet(Engine& engine, const InputPaths& paths);

/// Some Parquet files as one table, once tasks have read their footers. Their columns are matched by name. Threads may
/// share it.
class ParquetFiles final : public TableSource {
 public:
  struct RowGroup {
    std::uint32_t file = 0;
    /// Whether its file declares that statistics are in the order of their types.
    bool has_type_order = false;
    /// As FileReader::row_group_at() takes it.
    std::uint64_t place = 0;
    std::uint64_t rows = 0;

    template <class Archive>
    void serialize(Archive& archive, unsigned) {
      archive& file& has_type_order& place& rows;
    }
  };

  /// Collective. A column that has one of `types` is cast to it. Throws Error.
  ParquetFiles(Engine& engine, const InputPaths& paths, std::string name, FixedTypes types);

  [[nodiscard]] std::string name() const override { return name_; }
  /// The files' own, and then three that are hidden, as TextSource has them: the file's name, the row's position, and
  /// its stable position, which is its number among all.
  [[nodiscard]] const std::vector<SourceColumn>& columns() const override { return columns_; }
  [[nodiscard]] double rows() const override { return rows_; }
  [[nodiscard]] std::shared_ptr<Operator> scan(const std::vector<std::size_t>& indices, const Exprs& columns,
                                               const Exprs& filters) const override;

  [[nodiscard]] std::size_t filename_index() const { return columns_.size() - 3; }
  [[nodiscard]] std::size_t position_index() const { return columns_.size() - 2; }
  [[nodiscard]] std::size_t number_index() const { return columns_.size() - 1; }
  [[nodiscard]] const Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] const FileList& files() const { return files_; }
  /// Those that have rows, in order.
  [[nodiscard]] const std::vector<RowGroup>& row_groups() const { return row_groups_; }
  [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

  /// For each of columns(), the number of the reader's column, if its file has one. It also has INT96 read in the unit
  /// that the column is to have.
  [[nodiscard]] std::vector<std::optional<std::size_t>> match_columns(parquet::FileReader& reader) const;

 private:
  struct Footers;

  [[nodiscard]] Footers read_footers() const;
  void read_footer(TaskContext& task, std::size_t file, const InputFile& listed, Footers& footers) const;
  void find_columns(const Footers& footers);

  const std::shared_ptr<Runtime> runtime_;
  const std::string name_;
  const FixedTypes types_;
  const std::uint64_t fingerprint_;
  FileList files_;
  MemoryPool::SetAside memory_;
  std::vector<RowGroup> row_groups_;
  double rows_ = 0;
  std::vector<SourceColumn> columns_;
  /// By a column's name in lower case, and how many before it in its file have that name.
  std::map<std::pair<std::string, int>, std::size_t> indices_;
};

}  // namespace faro::detail
