// WITH, VALUES, set operations and LIMIT.
#include "sql/expression_binder.hpp"
#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kMostBoundParts = 200'000;

Plan distinct_rows(const Plan& plan) { return make_aggregate(plan, plan->columns, {}); }

/// Numbers the copies of each row, so that they can be matched one for one.
Plan numbered_copies(const Plan& plan) {
  return make_plan(step::Window{plan->columns, {}, {bind_window_function({"row_number"}, {})}}, {plan});
}

/// INTERSECT and EXCEPT.
Plan compare_sets(const Plan& left, const Plan& right, bool intersects, bool keeps_copies) {
  const Plan both = make_union({left, right}, intersects ? "INTERSECT" : "EXCEPT");
  const Plan kept = keeps_copies ? numbered_copies(both->inputs[0]) : distinct_rows(both->inputs[0]);
  const Plan other = keeps_copies ? numbered_copies(both->inputs[1]) : both->inputs[1];
  Exprs conditions;
  for (const Expr& column : kept->columns)
    conditions.push_back(call("IS NOT DISTINCT FROM", {column, other->columns[conditions.size()]}));
  const Plan joined =
      make_join(intersects ? step::Join::Kind::kSemi : step::Join::Kind::kAnti, kept, other, conditions);
  return make_project(joined, {kept->columns.begin(), kept->columns.begin() + std::ssize(left->columns)});
}

bool has_own_clauses(const PgQuery__SelectStmt& query) {
  return query.n_sort_clause != 0 || query.limit_count != nullptr || query.limit_offset != nullptr ||
         query.with_clause != nullptr;
}

}  // namespace

void Binder::count_part() {
  if (++parts_ > kMostBoundParts)
    fail(kBadUsage, "the query has over {} parts, with each use of an alias counted", kMostBoundParts);
}

Relation Binder::bind_query(const PgQuery__SelectStmt& query, const Scope* outer) {
  if (query.into_clause != nullptr)
    text_.refuse(query.into_clause->rel->location, "SELECT INTO is not supported: write COPY (query) TO 'path'");
  if (query.n_locking_clause != 0) fail(kBadUsage, "FOR UPDATE and FOR SHARE are not supported: leave them out");
  const std::size_t known_tables = common_tables_.size();
  if (const PgQuery__WithClause* const with = query.with_clause) {
    if (with->recursive != 0)
      text_.refuse(with->location, "WITH RECURSIVE is not supported: run a query for each step");
    for (const SyntaxNode* node : SyntaxNodes(with->ctes, with->n_ctes)) {
      const PgQuery__CommonTableExpr& table = *node->common_table_expr;
      if (table.ctequery->node_case != PG_QUERY__NODE__NODE_SELECT_STMT)
        text_.refuse(table.location, "WITH can name only a query");
      Relation relation = text_.at(table.location, [&] {
        return with_column_names(bind_query(*table.ctequery->select_stmt, outer),
                                 {table.aliascolnames, table.n_aliascolnames});
      });
      common_tables_.emplace_back(text_.name(table.ctename), std::move(relation));
    }
  }
  Relation result = with_limit(bind_body(query, outer), query);
  common_tables_.resize(known_tables);
  return result;
}

Relation Binder::bind_body(const PgQuery__SelectStmt& query, const Scope* outer) {
  const bool is_select = query.n_values_lists == 0 && query.op == PG_QUERY__SET_OPERATION__SETOP_NONE;
  if (is_select) return bind_select(query, bind_from({query.from_clause, query.n_from_clause}, outer), outer);
  Relation rows = query.n_values_lists != 0 ? bind_values({query.values_lists, query.n_values_lists})
                                            : bind_set_operation(query, outer);
  if (query.n_sort_clause == 0) return rows;
  // It is sorted as a SELECT of all its columns would be.
  PgQuery__SelectStmt sorted = PG_QUERY__SELECT_STMT__INIT;
  sorted.sort_clause = query.sort_clause;
  sorted.n_sort_clause = query.n_sort_clause;
  return bind_select(sorted, rows, outer);
}

Relation Binder::bind_values(SyntaxNodes rows) {
  const std::size_t width = rows.front()->list->n_items;
  std::vector<Exprs> columns(width);
  for (const SyntaxNode* row : rows) {
    if (row->list->n_items != width)
      text_.refuse(place_of(*row->list->items[0]), "the rows of VALUES differ in their number of values");
    for (std::size_t column = 0; column < width; ++column)
      columns[column].push_back(bind_constant(*this, *row->list->items[column], "VALUES"));
  }
  step::Values values{{}, std::vector<Exprs>(rows.size())};
  Relation relation;
  for (Exprs& column : columns) {
    const DataType type =
        text_.at(place_of(*rows.front()->list->items[values.columns.size()]), [&] { return unify(column, "VALUES"); });
    values.columns.push_back(new_column(fmt::format("column{}", values.columns.size() + 1), type));
    relation.columns.push_back({values.columns.back()->name, values.columns.back()});
    for (std::size_t row = 0; row < rows.size(); ++row) values.rows[row].push_back(Evaluator::fold(column[row]));
  }
  return relation.on(make_plan(std::move(values)));
}

Relation Binder::bind_set_operation(const PgQuery__SelectStmt& query, const Scope* outer) {
  const bool is_union = query.op == PG_QUERY__SET_OPERATION__SETOP_UNION;
  // A run of unions is one step.
  std::vector<const PgQuery__SelectStmt*> sides = {query.rarg, query.larg};
  while (is_union && sides.back()->op == query.op && sides.back()->all >= query.all &&
         !has_own_clauses(*sides.back())) {
    const PgQuery__SelectStmt* const inner = sides.back();
    sides.back() = inner->rarg;
    sides.push_back(inner->larg);
  }
  Relation result = bind_query(*sides.back(), outer);
  std::vector<Plan> plans = {result.plan};
  for (auto side = sides.rbegin() + 1; side != sides.rend(); ++side) plans.push_back(bind_query(**side, outer).plan);

  const int place = query.rarg->n_target_list != 0 ? query.rarg->target_list[0]->res_target->location : -1;
  result.plan = text_.at(place, [&] {
    if (!is_union)
      return compare_sets(plans[0], plans[1], query.op == PG_QUERY__SET_OPERATION__SETOP_INTERSECT, query.all != 0);
    return query.all != 0 ? make_union(plans, "UNION") : distinct_rows(make_union(plans, "UNION"));
  });
  for (auto column = result.plan->columns.begin(); NamedColumn & named : result.columns) named.column = *column++;
  return result;
}

Relation Binder::with_limit(Relation relation, const PgQuery__SelectStmt& query) {
  if (query.limit_count == nullptr && query.limit_offset == nullptr) return relation;
  if (query.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES)
    text_.refuse(query.limit_count != nullptr ? place_of(*query.limit_count) : -1,
                 "WITH TIES is not supported: filter on rank() in a subquery");
  const auto number = [&](const SyntaxNode* node, const char* clause, std::uint64_t usual) {
    const Expr value = node != nullptr ? bind_constant(*this, *node, clause) : null_constant();
    if (!value->is_null() && integer_of(value).value_or(-1) < 0)
      text_.refuse(place_of(*node), fmt::format("{} needs a whole number that is not negative", clause));
    return value->is_null() ? usual : static_cast<std::uint64_t>(integer_of(value).value());
  };
  const step::Limit limit{number(query.limit_count, "LIMIT", step::Limit::kAll),
                          number(query.limit_offset, "OFFSET", 0)};
  // Under the select list, a limit spares it the other rows, and meets any sort.
  const auto* const project = relation.plan->as<step::Project>();
  if (project == nullptr) return relation.on(make_plan(limit, {relation.plan}));
  return relation.on(make_plan(*project, {make_plan(limit, relation.plan->inputs)}));
}

}  // namespace faro::detail
