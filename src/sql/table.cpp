// The public Table. Each of its steps is a part of a SELECT.
#include "faro/table.hpp"

#include "dataset/engine.hpp"
#include "faro/context.hpp"
#include "sql/session.hpp"
#include "table/actions.hpp"
#include "table/corpus/near_duplicates.hpp"
#include "table/corpus/overlap.hpp"
#include "table/corpus/positions.hpp"
#include "table/expressions/functions.hpp"
#include "table/operators/stored_rows.hpp"
#include "table/plan/placement.hpp"
#include "table/plan/rewrites.hpp"

namespace faro {
namespace {

using detail::QueryText;
using detail::Relation;
using detail::Session;

Table table_of(std::shared_ptr<detail::Engine> engine, Relation relation) {
  return Table(std::make_shared<const detail::TableState>(detail::TableState{std::move(engine), std::move(relation)}));
}

Table selected(const detail::TableState& input, const QueryText& text) {
  return table_of(input.engine, Session(input.engine, {}).select(input.relation, text));
}

/// A table of which some rows are to be left out for their texts.
struct Corpus {
  /// `merit_text` may be empty.
  Corpus(const detail::TableState& table, const std::string& text, const std::string& merit_text) {
    detail::Exprs values;
    std::tie(rows, values) = with_values(table, merit_text.empty() ? text : text + "\n, " + merit_text);
    detail::require_argument(values.size() == (merit_text.empty() ? 1 : 2), "a text is one value");
    // Where the values are columns, those are stored once.
    const detail::Exprs given =
        rows.plan->as<detail::step::Project>() != nullptr ? rows.plan->expressions() : rows.plan->columns;
    const detail::Exprs own(given.begin() + std::ssize(values), given.end());
    for (std::size_t value = 0; value < values.size(); ++value) {
      if (const std::size_t index = index_of(own, given[value]); index < own.size())
        values[value] = rows.columns[index].column;
    }
    const detail::Exprs kept = detail::ColumnSet(rows.values() + values).list();
    rows.plan = with_positions(make_project(rows.plan, kept, kept));
    documents = {rows.plan, rows.plan->columns.back(), words_of(values.front())};
    if (!merit_text.empty()) merit = values.back();
  }

  [[nodiscard]] Relation without(const detail::Plan& removed, const detail::Expr& position) const {
    const detail::Plan positions = make_project(removed, detail::Exprs{position});
    const detail::step::Pick drop{{documents.position, positions->columns.front()}, detail::step::Pick::Rows::kOthers};
    return rows.on(detail::make_plan(drop, {detail::make_plan(detail::step::Reread{}, {rows.plan}), positions}));
  }

  Relation rows;
  detail::Documents documents;
  detail::Expr merit;
};

}  // namespace

const std::shared_ptr<detail::Engine>& detail::TableAccess::engine_of(const Context& context) {
  return context.engine_;
}
Table detail::TableAccess::make(const Context& context, Relation relation) {
  return table_of(context.engine_, std::move(relation));
}

std::pair<Relation, detail::Exprs> detail::with_values(const TableState& table, const std::string& list) {
  Relation both = Session(table.engine, {}).select(table.relation, QueryText(list + "\n, *", "SELECT "));
  const auto own = both.columns.end() - std::ssize(table.relation.shown().columns);
  const Exprs values = Relation{nullptr, {both.columns.begin(), own}}.values();
  both.columns.erase(both.columns.begin(), own);
  return {both, values};
}

const detail::InputPaths& detail::TableAccess::paths_of(const Paths& paths) { return paths.paths_; }

Table Context::read_table(const Paths& paths, const ReadOptions& options) const {
  const detail::FixedTypes types = detail::parse_types(options);
  Relation relation = detail::TableFiles(*engine_, paths.paths_, options, types).relation({});
  detail::require_columns(types, relation.names());
  return table_of(engine_, std::move(relation));
}

void Context::sql(const std::string& script, const SqlOptions& options,
                  const std::function<void(const Table&)>& take_result) const {
  Session(engine_, options).run(script, [&](const Relation& result) { take_result(table_of(engine_, result)); });
}

Table Context::sql(const std::string& script, const SqlOptions& options) const {
  Table last = table_of(engine_, {detail::make_plan(detail::step::Values{})});
  sql(script, options, [&](const Table& result) { last = result; });
  return last;
}

std::vector<ColumnInfo> Table::schema() const {
  std::vector<ColumnInfo> columns;
  for (const detail::NamedColumn& column : state_->relation.shown().columns)
    columns.push_back({column.name, column.column->type.name()});
  return columns;
}

std::string Table::explain() const { return detail::explain(detail::optimize(state_->relation.shown().plan)); }

Table Table::where(const std::string& condition) const {
  Relation kept = state_->relation;
  Session(state_->engine, {}).where_each(std::array{&kept}, QueryText(condition, "SELECT WHERE "));
  return table_of(state_->engine, std::move(kept));
}

Table Table::select(const std::string& list) const { return selected(*state_, QueryText(list, "SELECT ")); }

Table Table::sort(const std::string& keys) const { return selected(*state_, QueryText(keys, "SELECT * ORDER BY ")); }

Table Table::limit(std::uint64_t rows) const {
  const detail::step::Limit limit{std::min(rows, detail::step::Limit::kAll)};
  return table_of(state_->engine, state_->relation.on(detail::make_plan(limit, {state_->relation.plan})));
}

Table Table::distinct(const std::string& keys) const {
  return selected(
      *state_, keys.empty() ? QueryText("*", "SELECT DISTINCT ") : QueryText(keys + "\n) *", "SELECT DISTINCT ON ("));
}

GroupedTable Table::group_by(const std::string& keys) const { return {*this, keys}; }

Table GroupedTable::agg(const std::string& aggregates) const {
  if (keys_.empty()) return table_.select(aggregates);
  // The keys may have aliases, so they are named by their numbers.
  std::string numbers;
  for (std::size_t key = table_.select(keys_).schema().size(); key != 0; --key)
    numbers.insert(0, fmt::format("{}{}", key == 1 ? "" : ", ", key));
  return table_.select(fmt::format("{}\n, {}\nGROUP BY {}", keys_, aggregates, numbers));
}

Table Table::join(const Table& other, const std::string& on, JoinKind kind) const {
  detail::require_argument(state_->engine == other.state_->engine, "two tables that meet come from one Context");
  return table_of(state_->engine, Session(state_->engine, {}).join(state_->relation, other.state_->relation, on, kind));
}

Table Table::shuffle(std::uint64_t seed) const {
  using namespace detail;
  const Relation shown = state_->relation.shown();
  // A row's place follows from its number, so the rows need an order that no choice of ranks changes.
  const Plan ordered =
      shown.plan->is_ordered ? shown.plan : make_plan(step::Sort{ascending(shown.values())}, {shown.plan});
  const Expr number = new_column("number", kBigintType);
  return table_of(state_->engine, shown.on(make_shuffled(make_plan(step::Number{{number}}, {ordered}), number, seed)));
}

Table Table::partition_by(const std::string& keys, int parts) const {
  using namespace detail;
  require_argument(parts >= 0, "the number of parts is not negative");
  if (parts == 0) parts = state_->engine->runtime().size();
  Relation hashed = Session(state_->engine, {}).select(state_->relation, QueryText(keys + "\n), *", "SELECT hash("));
  const Expr part = call("%", {hashed.columns.front().column, integer_constant(parts)});
  hashed.columns.erase(hashed.columns.begin());
  return table_of(state_->engine, hashed.on(make_plan(step::Repartition{part, parts}, {hashed.plan})));
}

Table Table::cache() const {
  const Relation shown = state_->relation.shown();
  return table_of(state_->engine, shown.on(make_stored(shown.plan)));
}

Table Table::dedup(const std::string& text, const DedupOptions& options) const {
  const std::string merit = detail::KeepRule(options.keep).field;
  const Corpus corpus(*state_, text, merit);
  const detail::NearDuplicates found(corpus.documents, corpus.merit, options);
  return table_of(state_->engine, corpus.without(found.removed(), found.position));
}

Table Table::decontaminate(const std::string& text, const Table& references, const std::string& reference_text,
                           int ngram) const {
  detail::require_argument(state_->engine == references.state_->engine, "two tables that meet come from one Context");
  const Corpus corpus(*state_, text, "");
  const auto [sought, texts] = with_values(*references.state_, reference_text);
  detail::require_argument(texts.size() == 1, "a text is one value");
  const detail::Overlap overlap(corpus.documents, {sought.plan, detail::integer_constant(0), texts.front()}, ngram);
  const detail::Plan removed = overlap.removed();
  return table_of(state_->engine, corpus.without(removed, removed->columns.front()));
}

std::uint64_t Table::count() const { return detail::count_rows(*state_->engine, state_->relation.plan); }

void Table::write(const std::string& path, const TableWriteOptions& options) const {
  detail::write_table(*state_->engine, state_->relation, path, options);
}

std::string Table::preview(std::size_t rows) const {
  return detail::preview_table(*state_->engine, state_->relation, rows);
}

}  // namespace faro
