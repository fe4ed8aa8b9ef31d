#include "table/sources/parquet_files.hpp"

#include <boost/serialization/map.hpp>

#include "base/ascii.hpp"
#include "base/checksum.hpp"
#include "formats/parquet/arrow_schema.hpp"
#include "io/input_files.hpp"
#include "io/input_survey.hpp"
#include "io/output_names.hpp"
#include "io/unchanged.hpp"
#include "net/message.hpp"
#include "table/expressions/cast.hpp"

namespace faro::detail {

/// What the row groups say about one column.
struct ColumnTotals {
  double bytes = 0;
  /// Of an integer or a date. A row group without statistics makes them as far apart as can be.
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();

  void add(const ColumnTotals& other) {
    *this = {bytes + other.bytes, std::min(least, other.least), std::max(greatest, other.greatest)};
  }
  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& bytes& least& greatest;
  }
};

/// The files that have one schema.
struct SchemaUse {
  std::size_t first_file = std::numeric_limits<std::size_t>::max();
  std::vector<ColumnTotals> columns;

  void add(const SchemaUse& other) {
    first_file = std::min(first_file, other.first_file);
    columns.resize(other.columns.size());
    for (std::size_t column = 0; column < columns.size(); ++column) columns[column].add(other.columns[column]);
  }
  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& first_file& columns;
  }
};

namespace {

ColumnTotals totals_of(const parquet::FileSchema& schema, const parquet::SchemaNode& column,
                       const parquet::RowGroup& group) {
  // A dictionary hides the size of text.
  constexpr double kLeastBytesOfText = 12;
  ColumnTotals totals;
  if (!column.type.is_floating()) std::swap(totals.least, totals.greatest);
  for (std::size_t number = column.first_leaf; number != column.end_leaf; ++number) {
    const parquet::Leaf& leaf = schema.leaves[number];
    const parquet::ColumnMetaData& chunk = group.columns[number].meta_data;
    const auto values = static_cast<double>(chunk.num_values);
    totals.bytes += leaf.is_byte_array()
                        ? std::max(static_cast<double>(chunk.total_uncompressed_size), values * kLeastBytesOfText)
                        : values * static_cast<double>(leaf.width);
    if (column.type.physical() != Physical::kInt64) continue;
    Arena arena;
    if (const std::optional<Column> bounds = parquet::facts_of(leaf, chunk, true, arena).bounds)
      totals = {totals.bytes, bounds->as<std::int64_t>()[0], bounds->as<std::int64_t>()[1]};
  }
  return totals;
}

/// Empty if the common type may round a value.
std::optional<DataType> type_for_both(const DataType& one, const DataType& other, const ColumnTotals& totals) {
  constexpr std::int64_t kExactInDouble = std::int64_t{1} << std::numeric_limits<double>::digits;
  const std::optional<DataType> common = common_type(one, other);
  const auto is_rounded = [&](const DataType& type) {
    return type.is_exact() && type.digits() > std::numeric_limits<double>::digits10 &&
           (type.id != TypeId::kInt64 || totals.least < -kExactInDouble || totals.greatest > kExactInDouble);
  };
  return common && common->is_floating() && (is_rounded(one) || is_rounded(other)) ? std::nullopt : common;
}

std::vector<Member> columns_of(const parquet::FileSchema& schema, const parquet::FileMetaData& metadata) {
  std::vector<Member> columns;
  for (const parquet::SchemaNode& column : schema.columns) columns.push_back({column.name, column.type});
  return parquet::with_arrow_annotations(std::move(columns), metadata);
}

/// It is the same for files that differ only in metadata that faro does not read.
std::string stored_schema(const parquet::FileSchema& schema, const parquet::FileMetaData& metadata) {
  StringWriter out;
  parquet::write_file_metadata(
      {.schema = schema.elements, .key_value_metadata = parquet::arrow_metadata_for(columns_of(schema, metadata))}, 0,
      [] {}, out);
  return std::string(out.view());
}

std::vector<Member> columns_stored_in(const std::string& bytes) {
  parquet::Cursor in(parquet::Extent::of(bytes));
  const parquet::FileMetaData metadata =
      parquet::read_file_metadata(in, [](const parquet::RowGroup&, std::uint64_t) {});
  return columns_of(parquet::FileSchema::of(metadata.schema), metadata);
}

std::vector<std::pair<std::string, int>> keys_of_columns(const auto& columns) {
  std::map<std::string, int> uses;
  std::vector<std::pair<std::string, int>> keys;
  for (const auto& column : columns) {
    const std::string name = in_lower_case(column.name);
    keys.emplace_back(name, uses[name]++);
  }
  return keys;
}

}  // namespace

struct ParquetFiles::Footers {
  /// By a footer that has the schema and nothing else.
  std::map<std::string, SchemaUse> schemas;
  std::vector<RowGroup> row_groups;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& schemas& row_groups;
  }
};

bool starts_with_parquet(Engine& engine, const InputPaths& paths) {
  Runtime& runtime = engine.runtime();
  const auto on_driver = [&] {
    if (paths.paths.empty() || paths.paths.front() == FileSystem::kStandardStream) return "";
    const std::string path = first_file_at(runtime.files(), paths.paths.front());
    if (runtime.files().status(path).type != FileStatus::Type::kRegular) return "";
    return parquet::has_magic(*runtime.files().open(path, FileSystem::Mode::kRead)) || is_named_for_parquet(path)
               ? "yes"
               : "";
  };
  bool is_parquet = false;
  runtime.run_action(
      "find the format", checksum(0, encode(paths.paths)),
      [&] { is_parquet = !runtime.decide("the format", on_driver).empty(); }, Runtime::Action::kLookup);
  return is_parquet;
}

ParquetFiles::ParquetFiles(Engine& engine, const InputPaths& paths, std::string name, FixedTypes types)
    : runtime_(engine.runtime().shared_from_this()),
      name_(std::move(name)),
      types_(std::move(types)),
      fingerprint_(checksum(0, encode(paths.paths))),
      files_(runtime_->pool()),
      memory_(runtime_->pool(), "the list of row groups") {
  const auto survey = [&] {
    survey_input_files(*runtime_, paths, Format::fixed(1), files_);
    files_.for_each([&](std::size_t, const InputFile& file) {
      if (file.kind == InputFile::Kind::kStream)
        fail(kBadUsage, "{} is a pipe, and Parquet is read from its end: save it as a file first", file.name());
      runtime_->observer().input_measured(file.name(), file.stored_bytes);
    });
    Footers footers = read_footers();
    memory_.resize(footers.row_groups.size() * sizeof(RowGroup));
    row_groups_ = std::move(footers.row_groups);
    for (const RowGroup& group : row_groups_) rows_ += static_cast<double>(group.rows);
    find_columns(footers);
  };
  runtime_->run_action("read footers", fingerprint_, survey, Runtime::Action::kLookup);
}

void ParquetFiles::read_footer(TaskContext& task, std::size_t file, const InputFile& listed, Footers& footers) const {
  const std::unique_ptr<File> opened = open_unchanged(*runtime_, listed);
  const parquet::FileReader reader(task.memory, *opened, listed.path);
  const parquet::FileSchema& schema = reader.schema();
  SchemaUse use{file, std::vector<ColumnTotals>(schema.columns.size())};
  const std::size_t first = footers.row_groups.size();
  const parquet::FileMetaData metadata = reader.read_footer([&](const parquet::RowGroup& group, std::uint64_t place) {
    task.throw_if_cancelled();
    if (group.num_rows == 0) return;
    footers.row_groups.push_back(
        {static_cast<std::uint32_t>(file), false, place, static_cast<std::uint64_t>(group.num_rows)});
    for (std::size_t column = 0; column < use.columns.size(); ++column)
      use.columns[column].add(totals_of(schema, schema.columns[column], group));
  });
  const auto is_by_type = [](const parquet::ColumnOrder& order) { return order.type_order.has_value(); };
  const bool has_type_order =
      !metadata.column_orders.empty() && std::ranges::all_of(metadata.column_orders, is_by_type);
  for (RowGroup& group : std::span(footers.row_groups).subspan(first)) group.has_type_order = has_type_order;
  footers.schemas[stored_schema(schema, metadata)].add(use);
}

ParquetFiles::Footers ParquetFiles::read_footers() const {
  constexpr std::size_t kMostFilesInTask = 256;
  const auto threads = static_cast<std::size_t>(runtime_->cluster().total_threads());
  const std::size_t files_in_task = std::clamp<std::size_t>(files_.size() / threads / 4, 1, kMostFilesInTask);
  const auto read = [&](TaskContext& task) {
    Footers footers;
    FileList::Cursor listed(files_);
    const std::size_t first = static_cast<std::size_t>(task.id.partition) * files_in_task;
    for (std::size_t file = first; file < std::min(first + files_in_task, files_.size()); ++file)
      read_footer(task, file, listed.at(file), footers);
    return TaskOutput{{}, encode(footers)};
  };
  Footers all;
  std::vector<bool> is_added(divide_up(files_.size(), files_in_task));
  const auto add = [&](TaskReport& report) {
    const auto task = static_cast<std::size_t>(report.id.partition);
    if (is_added[task]) return;
    is_added[task] = true;
    const auto footers = decode<Footers>(std::move(report.output.result));
    for (const auto& [schema, use] : footers.schemas) all.schemas[schema].add(use);
    all.row_groups.insert(all.row_groups.end(), footers.row_groups.begin(), footers.row_groups.end());
  };
  const Stage stage{.name = "read footers",
                    .tasks = static_cast<int>(is_added.size()),
                    .run = read,
                    .on_report = add,
                    .runs_when_dry = true,
                    .runs_user_code = false};
  return decode<Footers>(runtime_->run_stage(stage, [&] {
    std::ranges::stable_sort(all.row_groups, {}, &RowGroup::file);
    return encode(std::exchange(all, {}));
  }));
}

void ParquetFiles::find_columns(const Footers& footers) {
  std::map<std::size_t, const std::string*> in_order;
  for (const auto& [stored, use] : footers.schemas) in_order[use.first_file] = &stored;
  std::vector<ColumnTotals> totals;
  for (const auto& [file, stored] : in_order) {
    const std::vector<Member> columns = columns_stored_in(*stored);
    for (std::size_t number = 0; const auto& key : keys_of_columns(columns)) {
      const Member& column = columns[number];
      const std::size_t index = indices_.try_emplace(key, columns_.size()).first->second;
      if (index == columns_.size()) columns_.push_back({column.name, column.type});
      totals.resize(columns_.size());
      totals[index].add(footers.schemas.at(*stored).columns[number++]);
      const auto fixed = types_.find(key.first);
      const std::optional<DataType> type =
          fixed != types_.end() ? fixed->second : type_for_both(columns_[index].type, column.type, totals[index]);
      if (!type) {
        fail(kBadData, "{} is {} in {}, and {} in earlier files: give one type with --type", column.name,
             column.type.name(), FileList::Cursor(files_).at(file).path, columns_[index].type.name());
      }
      columns_[index].type = *type;
    }
    if (columns_.size() > kMostColumns) fail(kBadData, "{} has over {} columns", name_, kMostColumns);
  }
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const ColumnTotals& total = totals[index];
    columns_[index].mean_bytes = std::min(1 + total.bytes / std::max(rows_, 1.0), double{kGiB});
    if (total.least <= total.greatest && !columns_[index].type.is_floating())
      columns_[index].most_distinct = static_cast<double>(total.greatest) - static_cast<double>(total.least) + 2;
  }
  columns_.push_back({"filename", kTextType, true, 32, static_cast<double>(files_.size())});
  columns_.push_back({"(position)", kBigintType, true});
  columns_.push_back({"(stable position)", kBigintType, true});
}

std::vector<std::optional<std::size_t>> ParquetFiles::match_columns(parquet::FileReader& reader) const {
  std::vector<std::optional<std::size_t>> matches(columns_.size());
  for (std::size_t number = 0; const auto& key : keys_of_columns(reader.schema().columns)) {
    const std::size_t index = indices_.at(key);
    if (types_.contains(key.first)) reader.set_int96_type(number, columns_[index].type);
    matches[index] = number++;
  }
  return matches;
}

}  // namespace faro::detail
