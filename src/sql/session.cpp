#include "sql/session.hpp"

#include <fmt/ranges.h>

#include <filesystem>

#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "columns/parse_value.hpp"
#include "sql/expression_binder.hpp"
#include "table/actions.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

const PgQuery__SelectStmt& only_select(const QueryText& text) {
  const auto statements = text.statements();
  if (statements.size() != 1 || statements[0]->stmt->select_stmt->op != PG_QUERY__SET_OPERATION__SETOP_NONE)
    fail(kBadUsage, "only a part of one query can stand here");
  return *statements[0]->stmt->select_stmt;
}

void require_no_other_clause(const PgQuery__SelectStmt& select) {
  if (select.n_from_clause != 0 || select.limit_count != nullptr || select.limit_offset != nullptr ||
      select.into_clause != nullptr)
    fail(kBadUsage, "FROM, INTO, LIMIT and OFFSET cannot stand here");
}

Relation text_table(const std::vector<std::string>& names, const std::vector<std::vector<std::string>>& rows) {
  Relation table;
  step::Values values;
  for (const std::string& name : names)
    table.columns.push_back({name, values.columns.emplace_back(new_column(name, kTextType))});
  for (const std::vector<std::string>& row : rows)
    std::ranges::transform(row, std::back_inserter(values.rows.emplace_back()), text_constant);
  return table.on(make_plan(std::move(values)));
}

Relation description_of(const Relation& table) {
  std::vector<std::vector<std::string>> rows;
  for (const NamedColumn& column : table.columns) rows.push_back({column.name, column.column->type.name()});
  return text_table({"column_name", "column_type"}, rows);
}

Relation explanation_of(const Relation& table) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines(explain(optimize(table.plan)));
  for (std::string line; std::getline(lines, line);) rows.push_back({line});
  return text_table({"plan"}, rows);
}

/// A column that no step gives can be left only by a subquery that reads one which its query has grouped away.
Relation require_uncorrelated(Relation relation) {
  if (relation.plan->is_correlated)
    fail(kBadUsage, "a subquery reads a column that is neither in GROUP BY nor inside an aggregate");
  return relation;
}

Relation bind_whole(Binder& binder, const SyntaxNode& query) {
  if (query.node_case != PG_QUERY__NODE__NODE_SELECT_STMT) fail(kBadUsage, "only a query can stand here");
  return require_uncorrelated(binder.bind_query(*query.select_stmt, nullptr));
}

/// An option of COPY as words in lower case: one, or one for each item of a list.
std::vector<std::string> words_of(const QueryText& text, const SyntaxNode* value) {
  if (value == nullptr) return {"true"};
  if (value->node_case == PG_QUERY__NODE__NODE_STRING) return {in_lower_case(text.name(value))};
  if (value->node_case == PG_QUERY__NODE__NODE_BOOLEAN) return {value->boolean->boolval != 0 ? "true" : "false"};
  if (value->node_case == PG_QUERY__NODE__NODE_INTEGER) return {std::to_string(value->integer->ival)};
  if (value->node_case != PG_QUERY__NODE__NODE_LIST) return {""};
  std::vector<std::string> words;
  for (const SyntaxNode* item : SyntaxNodes(value->list->items, value->list->n_items))
    words.push_back(words_of(text, item).front());
  return words;
}

void apply_copy_option(const std::string& name, const std::string& value, TableWriteOptions& options) {
  const auto choose = [&]<class Choice>(std::initializer_list<std::pair<std::string_view, Choice>> choices) {
    std::vector<std::string_view> known;
    for (const auto& [word, choice] : choices) {
      if (word == value) return choice;
      known.push_back(word);
    }
    fail(kBadUsage, "{} is none of {}", excerpt(value), fmt::join(known, ", "));
  };
  using enum TableFormat;
  if (name == "format") {
    options.format = choose.operator()<TableFormat>(
        {{"csv", kCsv}, {"tsv", kTsv}, {"jsonl", kJsonl}, {"json", kJsonl}, {"parquet", kParquet}});
  } else if (name == "compression") {
    options.compression = choose.operator()<Compression>({{"gzip", Compression::kGzip},
                                                          {"zstd", Compression::kZstd},
                                                          {"snappy", Compression::kSnappy},
                                                          {"none", Compression::kNone}});
  } else if (name == "overwrite") {
    options.overwrite = choose.operator()<bool>({{"true", true}, {"false", false}});
  } else if (name == "partition_by") {
    options.partition_by.push_back(value);
  } else if (name == "part_rows" && parse_integer(value) > 0) {
    options.part_rows = static_cast<std::uint64_t>(parse_integer(value).value_or(0));
  } else if (name == "part_size") {
    options.part_bytes = parse_size(value);
  } else if (name != "header" || value != "true") {
    fail(kBadUsage,
         "COPY has only the options FORMAT, COMPRESSION, OVERWRITE, PARTITION_BY, PART_ROWS and PART_SIZE, and always "
         "writes a header");
  }
}

void require_one_result(const QueryText& text) {
  bool has_result = false;
  for (const PgQuery__RawStmt* statement : text.statements()) {
    const auto kind = statement->stmt->node_case;
    if (kind != PG_QUERY__NODE__NODE_SELECT_STMT && kind != PG_QUERY__NODE__NODE_EXPLAIN_STMT) continue;
    if (std::exchange(has_result, true)) {
      text.refuse(statement->stmt_location + 1,
                  "this is a second result, and the output holds only one: write COPY (query) TO 'path'");
    }
  }
}

/// Whether one path, or the part of it before any wildcard, lies in the other.
bool may_overlap(const std::string& one, const std::string& other) {
  const auto start_of = [](const std::string& path) {
    std::error_code unknown;
    return std::filesystem::weakly_canonical("." / std::filesystem::path(path.substr(0, path.find_first_of("*?["))),
                                             unknown)
        .native();
  };
  return start_of(one).starts_with(start_of(other)) || start_of(other).starts_with(start_of(one));
}

}  // namespace

DataType parse_type(const std::string& name) {
  const QueryText text(name, "SELECT NULL :: ");
  const PgQuery__SelectStmt& select = only_select(text);
  const SyntaxNode& cast = *select.target_list[0]->res_target->val;
  if (select.n_target_list != 1 || cast.node_case != PG_QUERY__NODE__NODE_TYPE_CAST)
    fail(kBadUsage, "{} is no type", excerpt(name));
  return bind_type(text, *cast.type_cast->type_name);
}

FixedTypes parse_types(const ReadOptions& options) {
  FixedTypes types;
  for (const auto& [column, name] : options.types) {
    const DataType& type = types[in_lower_case(column)] = parse_type(name);
    if (type.is_nested())
      fail(kBadUsage, "the column {} cannot be given the type {}: lists are found from the data", column, type.name());
  }
  return types;
}

void require_columns(const FixedTypes& types, const std::vector<std::string>& names) {
  for (const auto& fixed : types) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return equals_in_any_case(name, fixed.first); }))
      fail(kBadUsage, "a type is given for {}, which no input has{}", excerpt(fixed.first),
           suggestion(fixed.first, names));
  }
}

Session::Session(std::shared_ptr<Engine> engine, SqlOptions options)
    : engine_(std::move(engine)), options_(std::move(options)), types_(parse_types(options_.read)) {
  for (const Parameter& parameter : options_.parameters) {
    const Expr value = parameter.text ? untyped_constant(*parameter.text) : null_constant();
    parameters_.push_back(parameter.type.empty() ? value : cast(value, parse_type(parameter.type)));
  }
}

void Session::run(const std::string& script, const std::function<void(const Relation&)>& take_result) {
  const QueryText text(script);
  if (text.statements().empty()) fail(kBadUsage, "the query is empty");
  if (text.parameters() < options_.parameters.size())
    fail(kBadUsage, "{} given, but the query has no ${}", counted(options_.parameters.size(), "parameter"),
         options_.parameters.size());
  if (options_.allows_one_result) require_one_result(text);
  take_result_ = &take_result;
  for (const PgQuery__RawStmt* statement : text.statements()) {
    Binder binder(text, *this, parameters_);
    // A statement after the first is placed at the space before it.
    text.at(statement->stmt_location + 1, [&] { bind_statement(binder, *statement->stmt); });
  }
  require_columns(types_, {opened_columns_.begin(), opened_columns_.end()});
  run_pending();
}

void Session::bind_statement(Binder& binder, const SyntaxNode& statement) {
  switch (statement.node_case) {
    case PG_QUERY__NODE__NODE_SELECT_STMT:
      return pending_.push_back({bind_whole(binder, statement)});
    case PG_QUERY__NODE__NODE_EXPLAIN_STMT: {
      // DESCRIBE has become EXPLAIN VERBOSE.
      const PgQuery__ExplainStmt& explain = *statement.explain_stmt;
      const bool describes =
          explain.n_options == 1 && std::string_view(explain.options[0]->def_elem->defname) == "verbose";
      if (explain.n_options != 0 && !describes)
        fail(kBadUsage, "EXPLAIN takes no options: for a run's times, give --report");
      return pending_.push_back({(describes ? description_of : explanation_of)(bind_whole(binder, *explain.query))});
    }
    case PG_QUERY__NODE__NODE_VIEW_STMT:
      return create_view(binder, *statement.view_stmt);
    case PG_QUERY__NODE__NODE_DROP_STMT:
      return drop_views(binder.text(), *statement.drop_stmt);
    case PG_QUERY__NODE__NODE_COPY_STMT:
      return bind_copy(binder, *statement.copy_stmt);
    default:
      fail(kBadUsage,
           "the statements are SELECT, CREATE VIEW, DROP VIEW, DESCRIBE, EXPLAIN and COPY; to keep a result, write "
           "COPY (query) TO 'path'");
  }
}

void Session::create_view(Binder& binder, const PgQuery__ViewStmt& view) {
  const std::string name = binder.text().name(view.view->relname);
  if (view.replace == 0 && views_.contains(in_lower_case(name)))
    binder.text().refuse(view.view->location,
                         fmt::format("there is a view {} already: write CREATE OR REPLACE VIEW", name));
  views_.insert_or_assign(in_lower_case(name),
                          binder.with_column_names(bind_whole(binder, *view.query), {view.aliases, view.n_aliases}));
}

void Session::drop_views(const QueryText& text, const PgQuery__DropStmt& drop) {
  if (drop.remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_VIEW) fail(kBadUsage, "only a view can be dropped");
  for (const SyntaxNode* view : SyntaxNodes(drop.objects, drop.n_objects)) {
    const std::string name = text.name(view->list->items[view->list->n_items - 1]);
    if (views_.erase(in_lower_case(name)) == 0 && drop.missing_ok == 0)
      fail(kBadUsage, "there is no view {}", excerpt(name));
  }
}

void Session::bind_copy(Binder& binder, const PgQuery__CopyStmt& copy) {
  if (copy.is_from != 0) fail(kBadUsage, "COPY FROM is not supported: name the file in a query, as in FROM 'a.csv'");
  if (copy.is_program != 0 || copy.n_attlist != 0)
    fail(kBadUsage, "COPY takes no PROGRAM and no list of columns: write COPY (query) TO 'path'");
  Pending pending{copy.query != nullptr ? bind_whole(binder, *copy.query) : binder.bind_table(*copy.relation),
                  *copy.filename != '\0' ? copy.filename : "-", options_.copy};
  for (const SyntaxNode* node : SyntaxNodes(copy.options, copy.n_options)) {
    const PgQuery__DefElem& option = *node->def_elem;
    binder.text().at(option.location, [&] {
      for (const std::string& word : words_of(binder.text(), option.arg))
        apply_copy_option(in_lower_case(binder.text().name(option.defname)), word, pending.options);
    });
  }
  if (options_.returns_copies) pending.path.clear();
  pending_.push_back(std::move(pending));
}

void Session::run_pending() {
  for (const Pending& pending : std::exchange(pending_, {})) {
    if (pending.path.empty()) {
      (*take_result_)(pending.relation);
      continue;
    }
    write_table(*engine_, pending.relation, pending.path, pending.options);
    std::erase_if(files_, [&](const auto& opened) { return may_overlap(opened.first, pending.path); });
  }
}

Relation Session::open_named(const std::string& name, const UsedNames& used) {
  if (const auto view = views_.find(in_lower_case(name)); view != views_.end()) return view->second;
  std::vector<std::string> known;
  for (const auto& [given, table] : options_.tables) {
    known.push_back(given);
    if (!equals_in_any_case(given, name)) continue;
    if (const auto* const path = std::get_if<std::string>(&table)) return open_path(*path, used);
    const TableState& state = TableAccess::state_of(std::get<Table>(table));
    require_argument(state.engine == engine_, "two tables that meet come from one Context");
    return state.relation;
  }
  for (const auto& view : views_) known.push_back(view.first);
  fail(kBadUsage, "there is no table {}{}: put a path in single quotes, or name one with --table {}=PATH",
       excerpt(name), suggestion(name, known), name);
}

Relation Session::open_path(const std::string& path, const UsedNames& used) {
  if (std::ranges::any_of(
          pending_, [&](const Pending& pending) { return !pending.path.empty() && may_overlap(pending.path, path); }))
    run_pending();
  Relation relation =
      files_.try_emplace(path, *engine_, InputPaths{{path}}, options_.read, types_).first->second.relation(used);
  for (const NamedColumn& column : relation.columns) opened_columns_.insert(column.name);
  return relation;
}

Relation Session::select(const Relation& input, const QueryText& text) {
  require_no_other_clause(only_select(text));
  return require_uncorrelated(Binder(text, *this, parameters_).bind_select(only_select(text), input, nullptr));
}

void Session::where_each(std::span<Relation* const> inputs, const QueryText& text) {
  const PgQuery__SelectStmt& select = only_select(text);
  require_no_other_clause(select);
  if (select.n_group_clause != 0 || select.n_sort_clause != 0 || select.having_clause != nullptr)
    fail(kBadUsage, "only a condition can stand here");
  Binder binder(text, *this, parameters_);
  for (const SyntaxNode* part : conjuncts_in(select.where_clause)) {
    std::size_t misses = 0;
    for (Relation* input : inputs) {
      try {
        *input = binder.bind_where(*input, part, nullptr);
      } catch (const PlacedError& error) {
        if (!error.is_unknown_column || inputs.size() == 1) throw;
        if (++misses == inputs.size())
          fail(kBadUsage, "no one input has all the columns of a condition; to compare two inputs, use faro sql: {}",
               error.what());
      }
    }
  }
}

Relation Session::join(const Relation& left, const Relation& right, const std::string& on, JoinKind kind) {
  const QueryText text(on, "SELECT ");
  const SyntaxNodes items(only_select(text).target_list, only_select(text).n_target_list);
  std::vector<std::string> names;
  for (const SyntaxNode* item : items) {
    const SyntaxNode& value = *item->res_target->val;
    if (value.node_case == PG_QUERY__NODE__NODE_COLUMN_REF && value.column_ref->n_fields == 1 &&
        value.column_ref->fields[0]->node_case == PG_QUERY__NODE__NODE_STRING)
      names.push_back(text.name(value.column_ref->fields[0]));
  }
  if (items.empty() || (names.size() != items.size() && items.size() != 1))
    fail(kBadUsage, "a join needs a list of columns, or one condition");
  // These are in the order of JoinKind.
  constexpr std::array kTypes = {PG_QUERY__JOIN_TYPE__JOIN_INNER, PG_QUERY__JOIN_TYPE__JOIN_LEFT,
                                 PG_QUERY__JOIN_TYPE__JOIN_RIGHT, PG_QUERY__JOIN_TYPE__JOIN_FULL,
                                 PG_QUERY__JOIN_TYPE__JOIN_SEMI,  PG_QUERY__JOIN_TYPE__JOIN_ANTI};
  return Binder(text, *this, parameters_)
      .bind_join(kTypes.at(static_cast<std::size_t>(kind)), left.renamed("l"), right.renamed("r"), names,
                 names.empty() ? items[0]->res_target->val : nullptr, nullptr);
}

}  // namespace faro::detail
