#include "jobs/table_input.hpp"

#include "columns/parse_value.hpp"
#include "io/output.hpp"
#include "io/output_names.hpp"
#include "sql/session.hpp"
#include "table/sources/parquet_files.hpp"

namespace faro::detail {
namespace {

QueryText where_text(const JobOptions& options) { return QueryText(options.where.value_or("true"), "SELECT WHERE "); }
QueryText select_text(const JobOptions& options) { return QueryText(options.select.value_or("*"), "SELECT "); }

std::vector<std::string> split_at(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size(); start += parts.back().size() + 1)
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  return parts;
}

}  // namespace

bool JobOptions::writes_columns() const {
  return select || write.format != TableFormat::kAuto || !write.partition_by.empty() || is_named_for_parquet(path);
}

bool JobOptions::numbers_columns() const {
  if (!where && !writes_columns()) return false;
  const auto is_numbered = [](const std::string& name) { return name.starts_with("column"); };
  return std::ranges::any_of(where_text(*this).used_names().names, is_numbered) ||
         (writes_columns() && (select_text(*this).used_names().are_all ||
                               std::ranges::any_of(select_text(*this).used_names().names, is_numbered)));
}

std::optional<UsedNames> names_used_by(const JobOptions& options) {
  if (!options.where && !options.writes_columns()) return std::nullopt;
  UsedNames used = where_text(options).used_names();
  // A job's own fields are among the columns of its result.
  used.are_all = used.are_all || options.writes_columns();
  static_cast<void>(select_text(options));
  return used;
}

std::shared_ptr<void> reserve_output(const Context& context, const JobOptions& options,
                                     std::optional<Format::Kind> records) {
  WriteOptions tried = static_cast<const WriteOptions&>(options.write);
  if (records && !options.writes_columns()) {
    tried.extension = extension_for(*records);
  } else {
    // What suits the format is checked once that has been chosen.
    tried.extension = kParquetExtension;
    if (tried.compression == Compression::kSnappy) tried.compression = Compression::kByName;
  }
  return context.rank() == 0 ? reserve_output(engine_of(context).runtime(), options.path, tried) : nullptr;
}

bool TableJobSource::is_parquet() const { return starts_with_parquet(engine_of(context), {paths}); }

TableInput::TableInput(const TableJobSource& source) : engine_(TableAccess::engine_of(source.context)) {
  scan(TableFiles(*engine_, {source.paths}, source.read, {}).whole_relation({}), std::nullopt);
}

void TableInput::scan(Relation whole, std::optional<Format> text) {
  table_ = std::move(whole);
  text_format_ = std::move(text);
  const Plan& read = plan()->inputs.empty() ? plan() : plan()->input();
  // The source's own columns come after any of the files' that have the same names.
  const auto hidden = [&](std::string_view name) {
    return *std::ranges::find(read->columns.rbegin(), read->columns.rend(), name, &Expression::name);
  };
  filename_ = hidden("filename");
  position_ = hidden("(position)");
  stable_position_ = hidden("(stable position)");
  std::erase_if(table_.columns, [](const NamedColumn& named) {
    return named.visibility == NamedColumn::Visibility::kHidden && named.name.starts_with('(');
  });
}

void TableInput::filter(const std::vector<TableInput*>& inputs, const JobOptions& options) {
  if (!options.where) return;
  std::vector<Relation*> tables;
  std::vector<Plan> scans;
  for (TableInput* input : inputs) {
    tables.push_back(&input->table_);
    scans.push_back(input->plan());
  }
  Session(inputs.front()->engine_, {}).where_each(tables, where_text(options));
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    for (const Plan* node = &inputs[input]->plan(); *node != scans[input]; node = &(*node)->input()) {
      if ((*node)->as<step::Filter>() == nullptr)
        fail(kBadUsage, "--where takes no subquery: use faro sql, or faro join --semi");
    }
  }
}

std::vector<NamedColumn> TableInput::shown_columns() const {
  std::vector<NamedColumn> shown = table_.columns;
  std::erase_if(shown, [](const NamedColumn& named) { return named.visibility != NamedColumn::Visibility::kShown; });
  return shown;
}

NamedColumn TableInput::column(const std::string& text) const {
  const Scope scope(table_.columns, nullptr);
  if (const std::optional<std::int64_t> number = parse_integer(text)) {
    const std::vector<NamedColumn> shown = shown_columns();
    if (*number < 1 || *number > std::ssize(shown))
      fail(kBadUsage, "there is no field {}: the columns are numbered from 1 to {}", text, shown.size());
    return shown[static_cast<std::size_t>(*number - 1)];
  }
  if (const std::optional<std::size_t> index = scope.find("", text)) return table_.columns[*index];
  const std::string path = text.substr(text.starts_with('.') ? 1 : 0);
  const Expr value = scope.resolve(split_at(path, '.'));
  if (!value) scope.refuse_unknown({&path, 1});
  return {path, value};
}

std::vector<NamedColumn> TableInput::columns(const std::string& list) const {
  const Scope scope(table_.columns, nullptr);
  std::vector<NamedColumn> found;
  for (const std::string& part : scope.find("", list) ? std::vector{list} : split_at(list, ',')) {
    const std::vector<std::string> ends = split_at(part, '-');
    const std::optional<std::int64_t> first = parse_integer(ends.front());
    const std::optional<std::int64_t> last =
        ends.back().empty() ? std::ssize(shown_columns()) : parse_integer(ends.back());
    if (ends.size() != 2 || !first || !last || *last < *first || scope.find("", part)) {
      found.push_back(column(part));
      continue;
    }
    for (std::int64_t number = *first; number <= *last; ++number) found.push_back(column(std::to_string(number)));
  }
  return found;
}

Plan TableInput::pick(const Plan& chosen, const Expr& position) const {
  return make_plan(step::Pick{{position_, position}}, {make_plan(step::Reread{}, {plan()}), chosen});
}

Relation TableInput::selected(const Relation& result, const JobOptions& options) const {
  return Session(engine_, {}).select(result, select_text(options));
}

void TableInput::write_columns(const Relation& result, const JobOptions& options) const {
  if (text_format_ && text_format_->kind == Format::Kind::kFixed) fail(kBadUsage, "records of --fixed have no columns");
  const Relation shown = selected(result, options);
  options.before_write();
  write_table(*engine_, shown.on(limited(shown.plan, options)), options.path, options.write, text_format_);
}

Plan limited(const Plan& rows, const JobOptions& options) {
  return options.limit ? make_plan(step::Limit{std::min(*options.limit, step::Limit::kAll)}, {rows}) : rows;
}

Plan sorted_by_columns(const Plan& rows, const Exprs& columns) {
  SortKeys keys = ascending(columns);
  for (SortKey& key : keys) key.nulls_first = true;
  return make_plan(step::Sort{keys}, {rows});
}

Exprs values_of(const std::vector<NamedColumn>& columns) { return Relation{nullptr, columns}.values(); }

}  // namespace faro::detail
