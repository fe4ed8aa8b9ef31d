// Calls of functions, and subqueries.
#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "sql/expression_binder.hpp"
#include "table/expressions/functions.hpp"
#include "table/plan/subqueries.hpp"

namespace faro::detail {
namespace {

// The bits of a window's frame, as PostgreSQL's parsenodes.h has them.
constexpr int kFrameIsGiven = 0x1;
constexpr int kFrameRows = 0x4;
constexpr int kFrameGroups = 0x8;
constexpr int kStartUnbounded = 0x20;
constexpr int kEndUnbounded = 0x100;
constexpr int kStartPreceding = 0x800;
constexpr int kEndPreceding = 0x1000;
constexpr int kFrameExcludes = 0x38000;

bool is_same_request(const AggregateRequest& left, const AggregateRequest& right) {
  return left.name == right.name && left.is_distinct == right.is_distinct && left.order == right.order &&
         std::ranges::equal(left.arguments, right.arguments, is_same) &&
         (left.filter && right.filter ? is_same(left.filter, right.filter) : left.filter == right.filter);
}

bool is_window_function(const std::string& name) { return std::ranges::count(window_function_names(), name) != 0; }

[[noreturn]] void refuse_function(const std::string& name) {
  if (name == "random" || name == "uuid")
    fail(kBadUsage, "a query has the same result in every run, so there is no {}: use hash() of a key", name);
  if (name == "now" || name == "today")
    fail(kBadUsage, "a query has the same result whenever it runs, so there is no {}: give the time with --param",
         name);
  if (name == "timezone") fail(kBadUsage, "AT TIME ZONE is not supported: every time is in UTC, so add an interval");
  std::vector<std::string> names = scalar_function_names();
  for (const std::vector<std::string>& more : {aggregate_function_names(), window_function_names()})
    names.insert(names.end(), more.begin(), more.end());
  fail(kBadUsage, "there is no function {}{}", excerpt(name), suggestion(name, names));
}

}  // namespace

Expr ExpressionBinder::bind_call(const PgQuery__FuncCall& node) {
  const std::string name = in_lower_case(text_.name(node.funcname[node.n_funcname - 1]));
  if (node.over != nullptr) return bind_window_call(node, name);
  if (is_aggregate_function(name)) return bind_aggregate_call(node, name);
  if (is_window_function(name)) fail(kBadUsage, "{0} needs a window, as in {0}() OVER (ORDER BY id)", name);
  if (node.agg_star != 0 || node.agg_distinct != 0 || node.agg_filter != nullptr || node.n_agg_order != 0) {
    if (!is_scalar_function(name)) refuse_function(name);
    fail(kBadUsage, "{} is no aggregate, so it takes no *, DISTINCT, FILTER or ORDER BY", name);
  }
  const SyntaxNodes arguments(node.args, node.n_args);
  if (name == "unnest") return bind_unnest(node);
  if (name == "try_cast" && arguments.size() == 1 && arguments[0]->node_case == PG_QUERY__NODE__NODE_TYPE_CAST)
    return bind_cast(*arguments[0]->type_cast, OnFailure::kNull);
  if (name == "struct_pack" && !arguments.empty()) {
    std::vector<std::string> names;
    Exprs values;
    for (const SyntaxNode* argument : arguments) {
      if (argument->node_case != PG_QUERY__NODE__NODE_NAMED_ARG_EXPR)
        fail(kBadUsage, "each argument of struct_pack needs a name, as in lang := 'de'");
      names.push_back(text_.name(argument->named_arg_expr->name));
      values.push_back(bind(*argument->named_arg_expr->arg));
    }
    return make_struct(names, std::move(values));
  }
  if (!is_scalar_function(name)) refuse_function(name);
  Exprs values = bind_all(arguments);
  // The parser makes the name in EXTRACT(name FROM ...) a string.
  if (name == "extract" && !values.empty() && values[0]->is_untyped)
    values[0] = untyped_constant(text_.name(text_of(values[0]).value().c_str()));
  return call(name, std::move(values));
}

AggregateRequest ExpressionBinder::bind_request(const PgQuery__FuncCall& node, const std::string& name,
                                                const Clause& inner) {
  ExpressionBinder arguments(binder_, scope_, inner);
  AggregateRequest request{name, arguments.bind_all({node.args, node.n_args}), node.agg_distinct != 0};
  if (node.agg_filter != nullptr) request.filter = arguments.bind_condition(*node.agg_filter);
  for (const SyntaxNode* key : SyntaxNodes(node.agg_order, node.n_agg_order))
    request.order.push_back(sort_key(*key->sort_by, arguments.bind(*key->sort_by->node)));
  return request;
}

Expr ExpressionBinder::bind_aggregate_call(const PgQuery__FuncCall& node, const std::string& name) {
  if (!clause_.allows_aggregates) {
    fail(kBadUsage, "{} is an aggregate, which cannot stand in {}{}", name, clause_.name,
         std::string_view(clause_.name) == "WHERE" ? ": use HAVING" : "");
  }
  SelectParts& select = *clause_.select;
  AggregateRequest request = bind_request(node, name, {"another aggregate", clause_.plan, &select});
  const ColumnSet read(request.arguments);
  if (!read.list().empty() && ColumnSet((*clause_.plan)->columns).among(read.list()).empty())
    fail(kBadUsage, "{} reads only columns of the query around it: compute it there", name);
  const auto same = std::ranges::find_if(
      select.requests, [&](const AggregateRequest& known) { return is_same_request(known, request); });
  if (same != select.requests.end())
    return select.aggregates[static_cast<std::size_t>(same - select.requests.begin())].result;
  select.aggregates.push_back(bind_aggregate(request));
  select.requests.push_back(std::move(request));
  return select.aggregates.back().result;
}

PgQuery__WindowDef ExpressionBinder::complete_window(const PgQuery__WindowDef& window, const char* base_name) const {
  if (*base_name == '\0') return window;
  for (const SyntaxNode* named : clause_.select->named_windows) {
    // A window can build only on those before it.
    if (named->window_def == &window) break;
    if (!equals_in_any_case(text_.name(named->window_def->name), text_.name(base_name))) continue;
    PgQuery__WindowDef base = complete_window(*named->window_def, named->window_def->refname);
    if (window.n_partition_clause != 0)
      fail(kBadUsage, "a window that builds on another cannot have its own PARTITION BY");
    if (window.n_order_clause != 0)
      std::tie(base.order_clause, base.n_order_clause) = std::pair(window.order_clause, window.n_order_clause);
    if ((window.frame_options & kFrameIsGiven) != 0)
      std::tie(base.frame_options, base.start_offset, base.end_offset) =
          std::tuple(window.frame_options, window.start_offset, window.end_offset);
    return base;
  }
  fail(kBadUsage, "there is no window {}", excerpt(text_.name(base_name)));
}

Frame ExpressionBinder::bind_frame(const PgQuery__WindowDef& window) {
  const int options = window.frame_options;
  const bool has_offset = window.start_offset != nullptr || window.end_offset != nullptr;
  if ((options & (kFrameGroups | kFrameExcludes)) != 0 || (has_offset && (options & kFrameRows) == 0))
    fail(kBadUsage, "a frame can count only ROWS: GROUPS, EXCLUDE, and RANGE with a distance are not supported");
  const auto distance = [&](const SyntaxNode* offset, bool precedes) -> std::int64_t {
    const std::int64_t rows =
        offset != nullptr ? integer_of(bind_constant(binder_, *offset, "a frame")).value_or(-1) : 0;
    if (rows < 0) text_.refuse(place_of(*offset), "a frame needs a whole number of rows that is not negative");
    return std::min(rows, Frame::kUnbounded) * (precedes ? -1 : 1);
  };
  return {
      (options & kStartUnbounded) != 0 ? -Frame::kUnbounded
                                       : distance(window.start_offset, (options & kStartPreceding) != 0),
      (options & kEndUnbounded) != 0 ? Frame::kUnbounded : distance(window.end_offset, (options & kEndPreceding) != 0),
      (options & kFrameRows) == 0};
}

Expr ExpressionBinder::bind_window_call(const PgQuery__FuncCall& node, const std::string& name) {
  if (!is_aggregate_function(name) && !is_window_function(name)) {
    if (!is_scalar_function(name)) refuse_function(name);
    fail(kBadUsage, "{} is no aggregate or window function, so it takes no OVER", name);
  }
  if (!clause_.allows_windows)
    fail(kBadUsage, "a window function cannot stand in {}: compute it in a subquery", clause_.name);
  Expr& result = clause_.select->known[&node];
  if (result) return result;

  const Clause inner{"another window function", clause_.plan, clause_.select, true};
  ExpressionBinder keys(binder_, scope_, inner);
  const PgQuery__WindowDef spec =
      complete_window(*node.over, *node.over->name != '\0' ? node.over->name : node.over->refname);
  PendingWindow window{keys.bind_all({spec.partition_clause, spec.n_partition_clause})};
  for (const SyntaxNode* key : SyntaxNodes(spec.order_clause, spec.n_order_clause))
    window.order.push_back(sort_key(*key->sort_by, keys.bind(*key->sort_by->node)));
  const Frame frame = bind_frame(spec);
  const AggregateRequest request = bind_request(node, name, inner);

  const bool sees_all = frame.start == -Frame::kUnbounded &&
                        (frame.end == Frame::kUnbounded || (frame.includes_peers && window.order.empty()));
  // Without keys, one task would otherwise read all the rows.
  if (sees_all && is_aggregate_function(name) &&
      (window.partition.empty() || (!bind_aggregate(request).fold && name != "min" && name != "max"))) {
    AggregateRequest ordered = request;
    if (ordered.order.empty() && !ordered.is_distinct && bind_aggregate(request).ties != AggregateCall::Ties::kByValue)
      ordered.order = window.order;
    window.call = bind_aggregate(ordered);
  } else {
    window.call = bind_window_function(request, frame);
  }
  result = std::visit([](const auto& bound) { return bound.result; }, window.call);
  clause_.select->windows.push_back(std::move(window));
  return result;
}

Expr ExpressionBinder::bind_unnest(const PgQuery__FuncCall& node) {
  if (!clause_.allows_unnest)
    fail(kBadUsage, "unnest cannot stand in {}: put it in the select list of a subquery", clause_.name);
  if (node.n_args != 1) fail(kBadUsage, "unnest takes one list");
  Expr& result = clause_.select->known[&node];
  if (result) return result;
  Expr list = ExpressionBinder(binder_, scope_, {"another unnest", clause_.plan, clause_.select, true, true})
                  .bind(*node.args[0]);
  if (list->type.id == TypeId::kNull) list = cast(list, DataType::list_of(kNullType));
  if (list->type.physical() != Physical::kList)
    fail(kBadUsage, "unnest needs a list, but {} is {}", describe(list), list->type.name());
  clause_.select->unnest.lists.push_back(list);
  return result = clause_.select->unnest.columns.emplace_back(new_column("unnest", list->type.element()));
}

Expr PendingSubquery::join_to(Plan& outer) const {
  if (type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return join_exists(outer, plan);
  if (type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK) return join_scalar(outer, plan);
  if (type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK) return join_any(outer, operand, comparison, plan);
  // Each comparison stands beside its opposite.
  constexpr std::array<std::string_view, 6> kComparisons = {"=", "<>", "<", ">=", ">", "<="};
  const auto index = static_cast<std::size_t>(std::ranges::find(kComparisons, comparison) - kComparisons.begin());
  if (index == kComparisons.size()) fail(kBadUsage, "ALL needs a comparison");
  return call("NOT", {join_any(outer, operand, kComparisons.at(index ^ 1U), plan)});
}

Expr ExpressionBinder::bind_subquery(const PgQuery__SubLink& node) {
  if (clause_.plan == nullptr) fail(kBadUsage, "a subquery cannot stand in {}", clause_.name);
  if (node.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK)
    fail(kBadUsage, "ARRAY(subquery) is not supported: select list(value) in the subquery");
  if (clause_.allows_aggregates && clause_.select->known.contains(&node)) return clause_.select->known[&node];
  PendingSubquery subquery{node.sub_link_type,
                           binder_.bind_query(*node.subselect->select_stmt, &scope_).plan,
                           nullptr,
                           node.testexpr != nullptr ? bind(*node.testexpr) : nullptr,
                           node.n_oper_name != 0 ? node.oper_name[node.n_oper_name - 1]->string->sval : "=",
                           node.location};
  const std::size_t width = subquery.plan->columns.size();
  if (node.sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK && width != 1)
    fail(kBadUsage, "the subquery has {}, and needs one here: for several, use EXISTS", counted(width, "column"));
  if (!clause_.allows_aggregates) return subquery.join_to(*clause_.plan);
  const bool is_scalar = node.sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK;
  subquery.result = new_column("subquery", is_scalar ? subquery.plan->columns[0]->type : kBooleanType);
  clause_.select->subqueries.push_back(subquery);
  return clause_.select->known[&node] = subquery.result;
}

/// EXISTS, NOT EXISTS and IN become joins that drop rows, where they are a whole condition. False for any other.
bool ExpressionBinder::filter_by_subquery(const SyntaxNode& condition) {
  const bool negates = condition.node_case == PG_QUERY__NODE__NODE_BOOL_EXPR &&
                       condition.bool_expr->boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR;
  const SyntaxNode& inner = negates ? *condition.bool_expr->args[0] : condition;
  if (inner.node_case != PG_QUERY__NODE__NODE_SUB_LINK) return false;
  const PgQuery__SubLink& link = *inner.sub_link;
  const bool is_in_list =
      link.sub_link_type == PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK && link.n_oper_name == 0 && !negates;
  if (!is_in_list && link.sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return false;

  return text_.at(link.location, [&] {
    const Plan subquery = binder_.bind_query(*link.subselect->select_stmt, &scope_).plan;
    Exprs conditions;
    if (is_in_list) {
      const PgQuery__RowExpr* const row =
          link.testexpr->node_case == PG_QUERY__NODE__NODE_ROW_EXPR ? link.testexpr->row_expr : nullptr;
      const Exprs values =
          bind_all(row != nullptr ? SyntaxNodes(row->args, row->n_args) : SyntaxNodes(&link.testexpr, 1));
      if (values.size() != subquery->columns.size())
        fail(kBadUsage, "the subquery has {}, for {}", counted(subquery->columns.size(), "column"),
             counted(values.size(), "value"));
      for (const Expr& value : values) conditions.push_back(call("=", {value, subquery->columns[conditions.size()]}));
    }
    filter_by_exists(*clause_.plan, subquery, conditions, negates);
    return true;
  });
}

}  // namespace faro::detail
