// FROM and WHERE.
#include <filesystem>

#include "base/ascii.hpp"
#include "sql/expression_binder.hpp"
#include "table/expressions/functions.hpp"
#include "table/plan/subqueries.hpp"

namespace faro::detail {
namespace {

using Visibility = NamedColumn::Visibility;

/// Such as `sales` for `data/sales.csv.gz`.
std::string table_name_for(const std::string& path) {
  const std::string name = std::filesystem::path(path.substr(0, path.find_last_not_of('/') + 1)).filename();
  return name.substr(0, name.find('.', 1));
}

std::vector<std::string> common_names(const Relation& left, const Relation& right) {
  const Scope right_scope(right.columns, nullptr);
  std::vector<std::string> names;
  for (const NamedColumn& column : left.columns) {
    const std::optional<std::size_t> other =
        column.visibility == Visibility::kShown ? right_scope.find("", column.name) : std::nullopt;
    if (other && right.columns[*other].visibility == Visibility::kShown) names.push_back(column.name);
  }
  if (names.empty()) fail(kBadUsage, "the sides of NATURAL JOIN have no column in common");
  return names;
}

/// The columns of USING, by their indices among those of both sides.
std::vector<std::array<std::size_t, 2>> using_columns(const Relation& left, const Relation& right,
                                                      const std::vector<std::string>& names) {
  std::vector<std::array<std::size_t, 2>> pairs(names.size());
  for (std::size_t side = 0; side < 2; ++side) {
    const Scope scope((side == 0 ? left : right).columns, nullptr);
    for (std::size_t pair = 0; pair < names.size(); ++pair) {
      const std::optional<std::size_t> index = scope.find("", names[pair]);
      if (!index) scope.refuse_unknown({&names[pair], 1});
      pairs[pair].at(side) = *index + side * left.columns.size();
    }
  }
  return pairs;
}

/// Puts one column in the place of each pair's left one, and leaves the two to their tables' names.
Relation with_merged_columns(Relation joined, std::vector<std::array<std::size_t, 2>> pairs, PgQuery__JoinType type) {
  Exprs columns = joined.plan->columns;
  Exprs values = columns;
  std::ranges::sort(pairs, std::greater<>());
  std::vector<NamedColumn> named = joined.columns;
  for (const auto [left, right] : pairs) named[left].visibility = named[right].visibility = Visibility::kQualified;
  for (const auto [left, right] : pairs) {
    NamedColumn merged{joined.columns[left].name,
                       joined.columns[type == PG_QUERY__JOIN_TYPE__JOIN_RIGHT ? right : left].column};
    if (type == PG_QUERY__JOIN_TYPE__JOIN_FULL) {
      values.push_back(coalesce({joined.columns[left].column, joined.columns[right].column}));
      merged.column = columns.emplace_back(new_column(merged.name, values.back()->type));
    }
    named.insert(named.begin() + static_cast<std::ptrdiff_t>(left), std::move(merged));
  }
  return {values == columns ? joined.plan : make_project(joined.plan, columns, values), std::move(named),
          joined.format};
}

}  // namespace

Relation Binder::bind_from(SyntaxNodes items, const Scope* outer) {
  if (items.empty()) return {make_plan(step::Values{{}, {{}}})};
  Relation all = bind_from_item(*items.front(), outer);
  for (const SyntaxNode* item : items.subspan(1))
    all = bind_join(PG_QUERY__JOIN_TYPE__JOIN_INNER, all, bind_from_item(*item, outer), {}, nullptr, outer);
  return all;
}

Relation Binder::bind_from_item(const SyntaxNode& item, const Scope* outer) {
  if (item.node_case == PG_QUERY__NODE__NODE_RANGE_VAR) return bind_table(*item.range_var);
  if (item.node_case == PG_QUERY__NODE__NODE_RANGE_SUBSELECT) {
    const PgQuery__RangeSubselect& subquery = *item.range_subselect;
    const PgQuery__SelectStmt& select = *subquery.subquery->select_stmt;
    if (subquery.lateral != 0) {
      text_.refuse(select.n_target_list != 0 ? place_of(*select.target_list[0]) : -1,
                   "LATERAL is not supported: write a join, or a subquery in the select list");
    }
    return with_alias(bind_query(select, outer), subquery.alias, "");
  }
  if (item.node_case == PG_QUERY__NODE__NODE_RANGE_FUNCTION) {
    text_.refuse(place_of(*item.range_function->functions[0]->list->items[0]),
                 "a function cannot stand in FROM: write a path in quotes, as in FROM 'a.csv', or put unnest in the "
                 "select list");
  }
  if (item.node_case != PG_QUERY__NODE__NODE_JOIN_EXPR)
    fail(kBadUsage, "TABLESAMPLE and XMLTABLE are not supported: for a sample, write WHERE hash(id) % 100 < 10");

  const PgQuery__JoinExpr& join = *item.join_expr;
  const Relation left = bind_from_item(*join.larg, outer);
  const Relation right = bind_from_item(*join.rarg, outer);
  const Relation joined = text_.at(place_of(*join.rarg), [&] {
    std::vector<std::string> names = join.is_natural != 0 ? common_names(left, right) : std::vector<std::string>();
    for (const SyntaxNode* name : SyntaxNodes(join.using_clause, join.n_using_clause))
      names.push_back(text_.name(name));
    return bind_join(join.jointype, left, right, names, join.quals, outer);
  });
  return join.alias != nullptr ? with_alias(joined, join.alias, "") : joined;
}

Relation Binder::bind_table(const PgQuery__RangeVar& table) {
  const std::string name = text_.name(table.relname);
  if (*table.schemaname != '\0')
    text_.refuse(table.location,
                 fmt::format("a path needs single quotes, as in '{}.{}'", text_.name(table.schemaname), name));
  return text_.at(table.location, [&] {
    const UsedNames all;
    const UsedNames& used = table.alias != nullptr && table.alias->n_colnames != 0 ? all : text_.used_names();
    if (QueryText::is_path(table.relname))
      return with_alias(catalog_.open_path(name, used), table.alias, table_name_for(name));
    const auto common = std::find_if(common_tables_.rbegin(), common_tables_.rend(),
                                     [&](const auto& known) { return equals_in_any_case(known.first, name); });
    return with_alias(common != common_tables_.rend() ? common->second : catalog_.open_named(name, used), table.alias,
                      name);
  });
}

Relation Binder::with_alias(const Relation& relation, const PgQuery__Alias* alias,
                            const std::string& usual_name) const {
  if (alias == nullptr) return relation.renamed(usual_name);
  return with_column_names(relation, {alias->colnames, alias->n_colnames}).renamed(text_.name(alias->aliasname));
}

Relation Binder::with_column_names(Relation relation, SyntaxNodes names) const {
  const std::size_t given = names.size();
  for (NamedColumn& column : relation.columns) {
    if (names.empty() || column.visibility != Visibility::kShown) continue;
    column.name = text_.name(names.front());
    names = names.subspan(1);
  }
  if (!names.empty())
    fail(kBadUsage, "{} are given for {}", counted(given, "name"), counted(given - names.size(), "column"));
  return relation;
}

Relation Binder::bind_join(PgQuery__JoinType type, const Relation& left, const Relation& right,
                           const std::vector<std::string>& using_names, const SyntaxNode* condition,
                           const Scope* outer) {
  Relation both{make_join(step::Join::Kind::kInner, left.plan, right.plan, {}), left.columns, left.format};
  both.columns.insert(both.columns.end(), right.columns.begin(), right.columns.end());
  if (type == PG_QUERY__JOIN_TYPE__JOIN_INNER && condition != nullptr) return bind_where(both, condition, outer);

  const std::vector<std::array<std::size_t, 2>> pairs = using_columns(left, right, using_names);
  Exprs conditions;
  for (const auto [one, other] : pairs)
    conditions.push_back(call("=", {both.columns[one].column, both.columns[other].column}));
  if (condition != nullptr) {
    const Scope scope(both.columns, outer);
    conditions = conjuncts_of(ExpressionBinder(*this, scope, {"the ON of an outer join"}).bind_condition(*condition));
  }
  using enum step::Join::Kind;
  const bool swaps = type == PG_QUERY__JOIN_TYPE__JOIN_RIGHT;
  // These are in the order of the parser's kinds.
  const step::Join::Kind kind = std::array{kInner, kInner, kLeft, kFull, kLeft, kSemi, kAnti}.at(type);
  both.plan = make_join(kind, (swaps ? right : left).plan, (swaps ? left : right).plan, std::move(conditions));
  return kind == kSemi || kind == kAnti ? left.on(both.plan) : with_merged_columns(std::move(both), pairs, type);
}

Relation Binder::bind_where(const Relation& input, const SyntaxNode* condition, const Scope* outer) {
  Plan plan = input.plan;
  const Scope scope(input.columns, outer);
  ExpressionBinder(*this, scope, {.name = "WHERE", .plan = &plan}).filter_by(condition);
  return input.on(plan);
}

}  // namespace faro::detail
