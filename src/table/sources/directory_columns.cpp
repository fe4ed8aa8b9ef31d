#include "table/sources/directory_columns.hpp"

#include "base/ascii.hpp"
#include "io/partition_names.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

/// Gives each such directory of a file's path, with the place where its name ends.
void for_each_partition(std::string_view path, const std::function<void(const PartitionName&, std::size_t)>& visit) {
  for (std::size_t start = 0, end = 0; (end = path.find('/', start)) != std::string_view::npos; start = end + 1) {
    if (const auto name = PartitionName::parse(path.substr(start, end - start))) visit(*name, end);
  }
}

/// What the directories of one column have been like.
struct DirectoryValues {
  std::string column;
  Shape shape = {};
  std::string first_value;
  bool counts = false;
  /// How many bytes follow a point.
  int scale = 0;
};

/// Whether every value is spelt as `type` spells it.
bool keeps_spelling(const DirectoryValues& values, const FileList& files, const DataType& type) {
  bool comes_back = true;
  std::optional<std::string> last;
  files.for_each([&](std::size_t, const InputFile& file) {
    for_each_partition(file.path, [&](const PartitionName& name, std::size_t) {
      if (!comes_back || name.column() != values.column || !name.value() || name.value() == last) return;
      last = name.value();
      comes_back = type.id != TypeId::kNull &&
                   text_of(cast(cast(text_constant(*last), type, OnFailure::kNull), kTextType)) == last;
    });
  });
  return comes_back;
}

/// That of a text input's column, or else a decimal, as long as `3.10` and `NA` stay as they were written.
DataType type_of(const DirectoryValues& values, const FileList& files) {
  DataType inferred = values.shape.type();
  if (keeps_spelling(values, files, inferred)) return inferred;
  const DataType exact = DataType::decimal(DataType::kMostDigits, values.scale);
  return values.scale != 0 && keeps_spelling(values, files, exact) ? exact : kTextType;
}

Expr directory_value(const Expr& filename, const Member& column) {
  // Outside text, the usual markers are nulls, as in a text input.
  const bool is_text = column.type.id == TypeId::kText;
  const auto value_in = [name = column.name, is_text](std::string_view path) {
    std::optional<std::string> value;
    for_each_partition(path, [&](const PartitionName& directory, std::size_t) {
      if (directory.column() == name) value = directory.value();
    });
    return value && !is_text && ValueRules().is_missing_number(*value) ? std::nullopt : value;
  };
  const Kernel kernel = [value_in](const Call& call) {
    Column values = Column::make(call.type, call.rows, call.arena);
    const std::string_view* const paths = call.arguments[0].as<std::string_view>();
    std::optional<std::string_view> value;
    for (std::size_t row = 0; row < call.rows; ++row) {
      if (row == 0 || paths[row] != paths[row - 1]) {
        const std::optional<std::string> found = value_in(paths[row]);
        value = found ? std::optional(call.arena.copy(*found)) : std::nullopt;
      }
      values.as<std::string_view>()[row] = value.value_or(std::string_view());
      if (!value) values.set_null(row, call.arena);
    }
    return values;
  };
  if (column.type.id == TypeId::kNull) return null_constant();
  return cast(Invocation{"directory", {filename}, column.name}.finish(kTextType, kernel), column.type);
}

}  // namespace

std::vector<Member> find_directory_columns(const FileList& files, const InputPaths& named, const FixedTypes& types) {
  std::vector<std::string> roots;
  for (const std::string& path : named.paths) {
    const std::size_t wildcard = path.find_first_of("*?[");
    roots.push_back(wildcard == std::string::npos ? path : path.substr(0, path.rfind('/', wildcard) + 1));
  }
  std::vector<DirectoryValues> found;
  files.for_each([&](std::size_t, const InputFile& file) {
    for_each_partition(file.path, [&](const PartitionName& name, std::size_t end) {
      auto values = std::ranges::find(found, name.column(), &DirectoryValues::column);
      if (values == found.end())
        values = found.insert(values, {.column = name.column(), .first_value = std::string(name.escaped_value)});
      const auto is_above = [&](const std::string& root) { return root.size() < end && file.path.starts_with(root); };
      values->counts =
          values->counts || values->first_value != name.escaped_value || std::ranges::any_of(roots, is_above);
      if (const std::size_t point = name.escaped_value.find('.'); point != std::string_view::npos)
        values->scale = std::min(static_cast<int>(name.escaped_value.size() - point - 1), DataType::kWordDigits);
      if (const std::optional<std::string> value = name.value()) values->shape.add_field(*value, {});
    });
  });
  std::vector<Member> columns;
  for (const DirectoryValues& values : found) {
    const auto fixed = types.find(in_lower_case(values.column));
    if (values.counts)
      columns.push_back({values.column, fixed != types.end() ? fixed->second : type_of(values, files)});
  }
  return columns;
}

Relation with_directory_columns(Relation table, const Expr& filename, const std::vector<Member>& columns) {
  Exprs results = table.plan->columns;
  Exprs values = results;
  for (const Member& column : columns) {
    const auto is_own = [&](const NamedColumn& own) {
      return own.visibility == NamedColumn::Visibility::kShown && in_lower_case(own.name) == in_lower_case(column.name);
    };
    if (std::ranges::any_of(table.columns, is_own)) continue;
    std::erase_if(table.columns, [&](const NamedColumn& hidden) { return hidden.name == column.name; });
    values.push_back(directory_value(filename, column));
    results.push_back(new_column(column.name, column.type));
    table.columns.push_back({column.name, results.back()});
  }
  return results.size() == table.plan->columns.size() ? table : table.on(make_project(table.plan, results, values));
}

}  // namespace faro::detail
