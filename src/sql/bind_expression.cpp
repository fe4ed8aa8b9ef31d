#include "base/ascii.hpp"
#include "sql/expression_binder.hpp"
#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

Expr negated_if(bool negates, Expr condition) { return negates ? call("NOT", {std::move(condition)}) : condition; }

SyntaxNodes items_of(const SyntaxNode& list) { return {list.list->items, list.list->n_items}; }

std::vector<int> modifiers_of(const PgQuery__TypeName& type) {
  std::vector<int> numbers;
  for (const SyntaxNode* node : SyntaxNodes(type.typmods, type.n_typmods)) {
    const bool is_number =
        node->node_case == PG_QUERY__NODE__NODE_A_CONST && node->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL;
    if (!is_number) fail(kBadUsage, "a type's brackets can hold only numbers");
    numbers.push_back(node->a_const->ival->ival);
  }
  return numbers;
}

/// The unit of `INTERVAL '3' MONTH`, which the parser gives as a bit.
const char* interval_field(int bits) {
  constexpr auto kFields = std::to_array<std::pair<int, const char*>>(
      {{1, "month"}, {2, "year"}, {3, "day"}, {10, "hour"}, {11, "minute"}, {12, "second"}});
  for (const auto& [bit, name] : kFields) {
    if (bits == 1 << bit) return name;
  }
  fail(kBadUsage,
       "an interval can have only one field after it: write its units inside the quotes, as in '1 day 2 hours'");
}

Expr bind_truth_test(const Expr& value, PgQuery__BoolTestType test) {
  // The tests are in pairs: for true, for false and for unknown.
  const int pair = (test - PG_QUERY__BOOL_TEST_TYPE__IS_TRUE) / 2;
  const Expr wanted = pair == 2 ? null_constant() : boolean_constant(pair == 0);
  return negated_if((test - PG_QUERY__BOOL_TEST_TYPE__IS_TRUE) % 2 == 1,
                    call("IS NOT DISTINCT FROM", {as_condition(value, "IS"), wanted}));
}

}  // namespace

int place_of(const SyntaxNode& node) {
  if (node.node_case == PG_QUERY__NODE__NODE_A_INDIRECTION) return place_of(*node.a_indirection->arg);
  if (node.node_case == PG_QUERY__NODE__NODE_TYPE_CAST && node.type_cast->location < 0)
    return node.type_cast->type_name->location;
  // Every choice of a node is a pointer to a message, and most of those have a field of this name.
  const auto* const message = reinterpret_cast<const ProtobufCMessage*>(node.alias);
  const ProtobufCFieldDescriptor* const field =
      message != nullptr ? protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "location") : nullptr;
  return field != nullptr ? load<std::int32_t>(reinterpret_cast<const char*>(message) + field->offset) : -1;
}

std::vector<const SyntaxNode*> conjuncts_in(const SyntaxNode* condition) {
  if (condition->node_case != PG_QUERY__NODE__NODE_BOOL_EXPR ||
      condition->bool_expr->boolop != PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR)
    return {condition};
  return {condition->bool_expr->args, condition->bool_expr->args + condition->bool_expr->n_args};
}

DataType bind_type(const QueryText& text, const PgQuery__TypeName& type) {
  const std::string name = in_lower_case(text.name(type.names[type.n_names - 1]));
  DataType named = type_named(name, modifiers_of(type));
  for (std::size_t level = 0; level < type.n_array_bounds; ++level) named = DataType::list_of(std::move(named));
  return named;
}

Expr bind_constant(Binder& binder, const SyntaxNode& node, const char* clause) {
  const Scope nothing({}, nullptr);
  const Expr value = ExpressionBinder(binder, nothing, {clause}).bind(node);
  return value->is_constant() ? value : Evaluator::fold(value);
}

Expr ExpressionBinder::bind(const SyntaxNode& node) {
  return text_.at(place_of(node), [&] {
    binder_.count_part();
    return bind_node(node);
  });
}

Expr ExpressionBinder::bind_condition(const SyntaxNode& node) {
  const Expr value = bind(node);
  return text_.at(place_of(node), [&] { return as_condition(value, clause_.name); });
}

Exprs ExpressionBinder::bind_all(SyntaxNodes nodes) {
  Exprs values;
  for (const SyntaxNode* node : nodes) values.push_back(bind(*node));
  return values;
}

SortKey ExpressionBinder::sort_key(const PgQuery__SortBy& key, Expr value) const {
  if (key.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_USING)
    text_.refuse(key.location, "ORDER BY takes no USING: write ASC or DESC");
  return {std::move(value), key.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC,
          key.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST};
}

void ExpressionBinder::filter_by(const SyntaxNode* condition) {
  Exprs conditions;
  for (const SyntaxNode* part : conjuncts_in(condition)) {
    if (!filter_by_subquery(*part)) conditions.push_back(bind_condition(*part));
  }
  *clause_.plan = make_filter(*clause_.plan, conjuncts_of(all_of(conditions)));
}

Expr ExpressionBinder::bind_node(const SyntaxNode& node) {
  switch (node.node_case) {
    case PG_QUERY__NODE__NODE_A_CONST:
      return bind_literal(*node.a_const);
    case PG_QUERY__NODE__NODE_PARAM_REF:
      if (node.param_ref->number < 1 || std::cmp_greater(node.param_ref->number, binder_.parameters().size()))
        fail(kBadUsage, "there is no value for ${}: give one with --param", node.param_ref->number);
      return binder_.parameters()[static_cast<std::size_t>(node.param_ref->number) - 1];
    case PG_QUERY__NODE__NODE_COLUMN_REF: {
      std::vector<std::string> parts;
      for (const SyntaxNode* part : SyntaxNodes(node.column_ref->fields, node.column_ref->n_fields)) {
        if (part->node_case != PG_QUERY__NODE__NODE_STRING)
          fail(kBadUsage, "* can stand only alone in a select list, or in count(*)");
        parts.push_back(text_.name(part));
      }
      return bind_name(parts);
    }
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
      if (node.sqlvalue_function->op == PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_USER)
        return bind_name(std::array<std::string, 1>{"user"});
      fail(kBadUsage, "a query has the same result whenever it runs, so it cannot ask for this: give it with --param");
    case PG_QUERY__NODE__NODE_A_EXPR:
      return bind_operator(*node.a_expr);
    case PG_QUERY__NODE__NODE_BOOL_EXPR: {
      const Exprs parts = bind_all({node.bool_expr->args, node.bool_expr->n_args});
      if (node.bool_expr->boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR) return call("NOT", parts);
      return node.bool_expr->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR ? all_of(parts) : any_of(parts);
    }
    case PG_QUERY__NODE__NODE_NULL_TEST:
      return call(node.null_test->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NULL ? "IS NULL" : "IS NOT NULL",
                  {bind(*node.null_test->arg)});
    case PG_QUERY__NODE__NODE_BOOLEAN_TEST:
      return bind_truth_test(bind(*node.boolean_test->arg), node.boolean_test->booltesttype);
    case PG_QUERY__NODE__NODE_TYPE_CAST:
      return bind_cast(*node.type_cast, OnFailure::kThrow);
    case PG_QUERY__NODE__NODE_CASE_EXPR:
      return bind_case(*node.case_expr);
    case PG_QUERY__NODE__NODE_COALESCE_EXPR:
      return coalesce(bind_all({node.coalesce_expr->args, node.coalesce_expr->n_args}));
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR:
      return call(node.min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? "greatest" : "least",
                  bind_all({node.min_max_expr->args, node.min_max_expr->n_args}));
    case PG_QUERY__NODE__NODE_A_ARRAY_EXPR:
      return call("list_value", bind_all({node.a_array_expr->elements, node.a_array_expr->n_elements}));
    case PG_QUERY__NODE__NODE_A_INDIRECTION:
      return bind_indirection(*node.a_indirection);
    case PG_QUERY__NODE__NODE_ROW_EXPR:
      if (node.row_expr->n_args == 0) fail(kBadUsage, "a row needs a value");
      return make_struct(std::vector<std::string>(node.row_expr->n_args),
                         bind_all({node.row_expr->args, node.row_expr->n_args}));
    case PG_QUERY__NODE__NODE_FUNC_CALL:
      return bind_call(*node.func_call);
    case PG_QUERY__NODE__NODE_SUB_LINK:
      return bind_subquery(*node.sub_link);
    case PG_QUERY__NODE__NODE_GROUPING_SET:
    case PG_QUERY__NODE__NODE_GROUPING_FUNC:
      fail(kBadUsage,
           "ROLLUP, CUBE and GROUPING SETS are not supported: join a query for each grouping with UNION ALL");
    case PG_QUERY__NODE__NODE_COLLATE_CLAUSE:
      fail(kBadUsage, "COLLATE is not supported, since text compares by its bytes: to ignore case, use lower()");
    default:
      fail(kBadUsage, "this kind of expression is not supported");
  }
}

Expr ExpressionBinder::bind_literal(const PgQuery__AConst& literal) const {
  switch (literal.val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
      return integer_constant(literal.ival->ival, {TypeId::kInt32});
    case PG_QUERY__A__CONST__VAL_FVAL:
      if (Expr number = number_constant(literal.fval->fval)) return number;
      fail(kBadUsage, "the number is too large");
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
      return boolean_constant(literal.boolval->boolval != 0);
    case PG_QUERY__A__CONST__VAL_SVAL:
      return untyped_constant(literal.sval->sval);
    case PG_QUERY__A__CONST__VAL_BSVAL:
      fail(kBadUsage, "bit strings are not supported");
    default:
      return null_constant();
  }
}

Expr ExpressionBinder::bind_name(std::span<const std::string> parts) {
  // As in PostgreSQL, a table's name comes before that of a column with members, even from an outer query.
  for (const Scope* scope = &scope_; scope != nullptr && parts.size() > 1; scope = scope->outer()) {
    if (scope->find(parts[0], parts[1])) return scope->resolve(parts);
  }
  if (Expr own = scope_.resolve(parts)) return own;
  if (SelectParts* const select = clause_.select) {
    for (const auto& [alias, node] : select->aliases) {
      if (!equals_in_any_case(alias, parts[0]) || std::ranges::count(select->open_aliases, node) != 0) continue;
      if (std::ssize(select->open_aliases) > QueryText::kDeepest / 10)
        fail(kBadUsage, "aliases name each other over {} deep", QueryText::kDeepest / 10);
      select->open_aliases.push_back(node);
      Expr value = bind(*node);
      select->open_aliases.pop_back();
      for (const std::string& member : parts.subspan(1)) value = member_of(value, member);
      return value;
    }
  }
  for (const Scope* outer = scope_.outer(); outer != nullptr; outer = outer->outer()) {
    if (Expr found = outer->resolve(parts)) return found;
  }
  scope_.refuse_unknown(parts);
}

Expr ExpressionBinder::bind_operator(const PgQuery__AExpr& node) {
  const std::string name = text_.is_whole_division(node.location) ? "//" : node.name[node.n_name - 1]->string->sval;
  switch (node.kind) {
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP:
      if (node.lexpr == nullptr) return call(name, {bind(*node.rexpr)});
      if (name == "~" || name == "!~")
        return negated_if(name == "!~", call("regexp_full_match", {bind(*node.lexpr), bind(*node.rexpr)}));
      if (name.starts_with("->"))
        fail(kBadUsage, "there is no operator {}: write a member after a dot, as in meta.lang", name);
      return compare(name, *node.lexpr, *node.rexpr);
    case PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_DISTINCT:
      return negated_if(node.kind == PG_QUERY__A__EXPR__KIND__AEXPR_DISTINCT,
                        call("IS NOT DISTINCT FROM", {bind(*node.lexpr), bind(*node.rexpr)}));
    case PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF:
      return call("nullif", {bind(*node.lexpr), bind(*node.rexpr)});
    case PG_QUERY__A__EXPR__KIND__AEXPR_IN: {
      if (node.lexpr->node_case != PG_QUERY__NODE__NODE_ROW_EXPR) {
        const Expr value = bind(*node.lexpr);
        return negated_if(name == "<>", is_in(value, bind_all(items_of(*node.rexpr))));
      }
      Exprs choices;
      for (const SyntaxNode* row : items_of(*node.rexpr)) choices.push_back(compare("=", *node.lexpr, *row));
      return negated_if(name == "<>", any_of(choices));
    }
    case PG_QUERY__A__EXPR__KIND__AEXPR_LIKE:
    case PG_QUERY__A__EXPR__KIND__AEXPR_ILIKE:
      return negated_if(name.starts_with('!'), bind_like(node));
    case PG_QUERY__A__EXPR__KIND__AEXPR_BETWEEN:
    case PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN:
      return negated_if(node.kind == PG_QUERY__A__EXPR__KIND__AEXPR_NOT_BETWEEN, bind_between(node));
    case PG_QUERY__A__EXPR__KIND__AEXPR_SIMILAR:
      fail(kBadUsage, "SIMILAR TO is not supported: use regexp_full_match");
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ANY:
    case PG_QUERY__A__EXPR__KIND__AEXPR_OP_ALL:
      fail(kBadUsage, "ANY and ALL take only a subquery: for a list, use list_contains");
    default:
      fail(kBadUsage, "BETWEEN SYMMETRIC is not supported: use least and greatest");
  }
}

/// Two rows are equal as their values are, so a null makes that unknown.
Expr ExpressionBinder::compare(const std::string& comparison, const SyntaxNode& left, const SyntaxNode& right) {
  const bool are_rows = left.node_case == PG_QUERY__NODE__NODE_ROW_EXPR && right.node_case == left.node_case &&
                        left.row_expr->n_args == right.row_expr->n_args;
  if (!are_rows || (comparison != "=" && comparison != "<>")) return call(comparison, {bind(left), bind(right)});
  Exprs equalities;
  for (std::size_t index = 0; index < left.row_expr->n_args; ++index)
    equalities.push_back(compare("=", *left.row_expr->args[index], *right.row_expr->args[index]));
  return negated_if(comparison == "<>", all_of(equalities));
}

Expr ExpressionBinder::bind_between(const PgQuery__AExpr& node) {
  const Expr value = bind(*node.lexpr);
  const Exprs bounds = bind_all(items_of(*node.rexpr));
  return all_of({call(">=", {value, bounds[0]}), call("<=", {value, bounds[1]})});
}

Expr ExpressionBinder::bind_like(const PgQuery__AExpr& node) {
  // The parser puts a pattern and its ESCAPE in a call.
  const PgQuery__FuncCall* const inner =
      node.rexpr->node_case == PG_QUERY__NODE__NODE_FUNC_CALL ? node.rexpr->func_call : nullptr;
  const bool has_escape = inner != nullptr && text_.name(inner->funcname[inner->n_funcname - 1]) == "like_escape";
  const Exprs text = {bind(*node.lexpr)};
  return call(node.kind == PG_QUERY__A__EXPR__KIND__AEXPR_LIKE ? "LIKE" : "ILIKE",
              text + bind_all(has_escape ? SyntaxNodes(inner->args, inner->n_args) : SyntaxNodes(&node.rexpr, 1)));
}

Expr ExpressionBinder::bind_cast(const PgQuery__TypeCast& node, OnFailure on_failure) {
  Expr value = bind(*node.arg);
  const DataType type = bind_type(text_, *node.type_name);
  if (type.id == TypeId::kInterval && node.type_name->n_typmods != 0 && value->is_untyped)
    value = untyped_constant(
        fmt::format("{} {}", text_of(value).value(), interval_field(modifiers_of(*node.type_name).front())));
  return explicit_cast(value, type, on_failure);
}

Expr ExpressionBinder::bind_case(const PgQuery__CaseExpr& node) {
  const Expr operand = node.arg != nullptr ? bind(*node.arg) : nullptr;
  Exprs parts;
  for (const SyntaxNode* branch : SyntaxNodes(node.args, node.n_args)) {
    const Expr test = bind(*branch->case_when->expr);
    parts.push_back(operand ? call("=", {operand, test}) : test);
    parts.push_back(bind(*branch->case_when->result));
  }
  parts.push_back(node.defresult != nullptr ? bind(*node.defresult) : null_constant());
  return case_of(std::move(parts));
}

Expr ExpressionBinder::bind_indirection(const PgQuery__AIndirection& node) {
  Expr value = bind(*node.arg);
  for (const SyntaxNode* step : SyntaxNodes(node.indirection, node.n_indirection)) {
    if (step->node_case == PG_QUERY__NODE__NODE_STRING) {
      value = member_of(value, text_.name(step));
    } else if (step->node_case == PG_QUERY__NODE__NODE_A_INDICES && step->a_indices->is_slice == 0) {
      value = call("element_at", {value, bind(*step->a_indices->uidx)});
    } else {
      fail(kBadUsage, "only one member or one element can be taken at a time");
    }
  }
  return value;
}

}  // namespace faro::detail
