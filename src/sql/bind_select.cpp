// One SELECT. Its expressions are bound first, and its steps are then planned in the order that SQL gives them.
#include "base/ascii.hpp"
#include "sql/expression_binder.hpp"
#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

class SelectBinder {
 public:
  SelectBinder(Binder& binder, const PgQuery__SelectStmt& select, const Relation& input, const Scope* outer)
      : binder_(binder),
        text_(binder.text()),
        select_(select),
        scope_(input.columns, outer),
        plan_(input.plan),
        format_(input.format) {
    parts_.named_windows = {select.window_clause, select.n_window_clause};
    for (const SyntaxNode* target : targets()) {
      if (*target->res_target->name != '\0')
        parts_.aliases.emplace_back(text_.name(target->res_target->name), target->res_target->val);
    }
  }

  Relation bind() {
    if (select_.where_clause != nullptr) binder_for({"WHERE", &plan_, &parts_}).filter_by(select_.where_clause);
    bind_items();
    const Exprs keys = bind_group_keys();
    Exprs having;
    if (select_.having_clause != nullptr)
      having = {binder_for({"HAVING", &plan_, &parts_, true}).bind_condition(*select_.having_clause)};
    SortKeys order;
    for (const SyntaxNode* key : SyntaxNodes(select_.sort_clause, select_.n_sort_clause))
      order.push_back(binder_for({"ORDER BY"}).sort_key(*key->sort_by, bind_output(*key->sort_by->node, "ORDER BY")));
    const SyntaxNodes distinct(select_.distinct_clause, select_.n_distinct_clause);
    Exprs distinct_on;
    for (const SyntaxNode* key : distinct) {
      if (key->node_case != PG_QUERY__NODE__NODE__NOT_SET) distinct_on.push_back(bind_output(*key, "DISTINCT ON"));
    }

    if (!keys.empty() || !having.empty() || !parts_.aggregates.empty()) add_grouping(keys);
    add_subqueries();
    for (const Expr& condition : having)
      plan_ = make_filter(plan_, conjuncts_of(current(condition, place_of(*select_.having_clause))));
    add_windows();
    if (!parts_.unnest.lists.empty())
      plan_ = make_plan(step::Unnest{parts_.unnest.columns, current(parts_.unnest.lists)}, {plan_});

    Exprs values;
    for (const Item& item : items_) values.push_back(current(item.value, item.place));
    for (SortKey& key : order) key.value = current(key.value, place_of_key(order, key));
    if (!distinct_on.empty()) plan_ = make_top_rows(plan_, current(distinct_on), order, {1});
    if (!distinct.empty() && distinct_on.empty()) add_distinct(values, order);
    if (!order.empty()) plan_ = make_plan(step::Sort{order}, {plan_});

    Relation result{nullptr, {}, format_};
    for (const Expr& value : values) {
      const std::string& name = items_[result.columns.size()].name;
      result.columns.push_back({name, new_column(name, value->type)});
    }
    return result.on(make_project(plan_, result.values(), values));
  }

 private:
  struct Item {
    std::string name;
    Expr value;
    /// Null for a column of `*`.
    const SyntaxNode* node = nullptr;
    int place = -1;
  };

  [[nodiscard]] SyntaxNodes targets() const { return {select_.target_list, select_.n_target_list}; }
  [[nodiscard]] int place_of_key(const SortKeys& order, const SortKey& key) const {
    return place_of(*select_.sort_clause[&key - order.data()]->sort_by->node);
  }
  [[nodiscard]] ExpressionBinder binder_for(const Clause& clause) { return {binder_, scope_, clause}; }

  void bind_items() {
    if (targets().empty()) add_star("", -1);
    for (const SyntaxNode* node : targets()) {
      const PgQuery__ResTarget& target = *node->res_target;
      const PgQuery__ColumnRef* const named =
          target.val->node_case == PG_QUERY__NODE__NODE_COLUMN_REF ? target.val->column_ref : nullptr;
      if (named != nullptr && named->fields[named->n_fields - 1]->node_case == PG_QUERY__NODE__NODE_A_STAR) {
        add_star(named->n_fields > 1 ? text_.name(named->fields[named->n_fields - 2]) : "", target.location);
        continue;
      }
      const Expr value = binder_for({"the select list", &plan_, &parts_, true, true, true}).bind(*target.val);
      std::string name = *target.name != '\0' ? text_.name(target.name) : text_.item_at(target.location);
      if (*target.name == '\0' && named != nullptr) {
        // A column keeps its own spelling.
        const std::string& own = value->is_call(".") ? value->detail : value->name;
        name = text_.name(named->fields[named->n_fields - 1]);
        if (equals_in_any_case(trimmed(own), trimmed(name))) name = own;
      }
      items_.push_back({std::move(name), value, target.val, target.location});
    }
  }

  void add_star(const std::string& table, int place) {
    const std::size_t before = items_.size();
    for (const NamedColumn& column : scope_.columns()) {
      const bool is_in = table.empty() ? column.visibility == NamedColumn::Visibility::kShown
                                       : column.visibility != NamedColumn::Visibility::kHidden &&
                                             equals_in_any_case(column.table, table);
      if (is_in) items_.push_back({column.name, column.column, nullptr, place});
    }
    if (items_.size() != before || (table.empty() && !scope_.columns().empty())) return;
    const Expr whole = table.empty() ? nullptr : text_.at(place, [&] { return scope_.resolve({&table, 1}); });
    if (!whole || whole->type.id != TypeId::kStruct)
      text_.refuse(place,
                   table.empty() ? "there are no columns to select: add FROM" : "there is no table or struct " + table);
    for (const Member& member : whole->type.members())
      items_.push_back({member.name, member_of(whole, member.name), nullptr, place});
  }

  /// The item of the select list that a number stands for. Null for any other expression.
  [[nodiscard]] const Item* numbered_item(const SyntaxNode& node) const {
    if (node.node_case != PG_QUERY__NODE__NODE_A_CONST || node.a_const->val_case != PG_QUERY__A__CONST__VAL_IVAL)
      return nullptr;
    const int number = node.a_const->ival->ival;
    if (number < 1 || number > std::ssize(items_))
      text_.refuse(place_of(node), fmt::format("there is no column {}: the select list has {}", number, items_.size()));
    return &items_[static_cast<std::size_t>(number) - 1];
  }

  Exprs bind_group_keys() {
    Exprs keys;
    for (const SyntaxNode* node : SyntaxNodes(select_.group_clause, select_.n_group_clause)) {
      const Item* const item = numbered_item(*node);
      const bool is_list = node->node_case == PG_QUERY__NODE__NODE_ROW_EXPR;
      SyntaxNode* const one = const_cast<SyntaxNode*>(item != nullptr ? item->node : node);
      for (const SyntaxNode* key :
           is_list ? SyntaxNodes(node->row_expr->args, node->row_expr->n_args) : SyntaxNodes(&one, 1)) {
        const Expr value = key != nullptr ? binder_for({"GROUP BY", nullptr, &parts_}).bind(*key) : item->value;
        if (!contains(keys, value)) keys.push_back(value);
      }
    }
    return keys;
  }

  /// A number or a bare name stands first for a column of the result.
  Expr bind_output(const SyntaxNode& node, const char* clause) {
    if (const Item* const item = numbered_item(node)) return item->value;
    const bool is_name = node.node_case == PG_QUERY__NODE__NODE_COLUMN_REF && node.column_ref->n_fields == 1 &&
                         node.column_ref->fields[0]->node_case == PG_QUERY__NODE__NODE_STRING;
    const std::string name = is_name ? text_.name(node.column_ref->fields[0]) : "";
    for (const bool is_exact : {true, false}) {
      Exprs found;
      for (const Item& item : items_) {
        if (is_name && (is_exact ? item.name == name : equals_in_any_case(item.name, name)) &&
            !contains(found, item.value))
          found.push_back(item.value);
      }
      if (found.size() > 1)
        text_.refuse(place_of(node), fmt::format("the result has two columns called {}: give its number", name));
      if (!found.empty()) return found.front();
    }
    return binder_for({clause, &plan_, &parts_, true, true}).bind(node);
  }

  /// A key that is a column stays that column, so a subquery can read it after the grouping.
  void add_grouping(const Exprs& keys) {
    ungrouped_ = ColumnSet(plan_->columns);
    step::Aggregate aggregate{{}, keys, parts_.aggregates};
    for (const Expr& key : keys) aggregate.key_columns.push_back(key->is_column() ? key : new_column_for(key));
    keys_ = keys;
    key_columns_ = aggregate.key_columns;
    plan_ = make_plan(std::move(aggregate), {plan_});
  }

  /// The expression in terms of the plan's columns as they now are.
  [[nodiscard]] Expr current(const Expr& value, int place = -1) const {
    return rewrite(value, [&](const Expr& node) -> Expr {
      if (const std::size_t key = index_of(keys_, node); key < keys_.size() && !node->is_constant())
        return key_columns_[key];
      if (const auto joined = subquery_values_.find(node.get()); joined != subquery_values_.end())
        return joined->second;
      if (ungrouped_.contains(node))
        text_.refuse(place,
                     fmt::format("{0} must be in GROUP BY, or inside an aggregate such as any_value({0})", node->name));
      return nullptr;
    });
  }

  [[nodiscard]] Exprs current(Exprs values) const {
    for (Expr& value : values) value = current(value);
    return values;
  }

  void add_subqueries() {
    for (PendingSubquery& subquery : parts_.subqueries) {
      if (subquery.operand) subquery.operand = current(subquery.operand, subquery.place);
      subquery_values_[subquery.result.get()] = text_.at(subquery.place, [&] { return subquery.join_to(plan_); });
    }
  }

  void add_windows() {
    const auto update = [this](std::initializer_list<Expr*> values) {
      for (Expr* value : values) *value = *value ? current(*value) : nullptr;
    };
    std::vector<step::Window> steps;
    std::vector<std::pair<Exprs, AggregateCall>> totals;
    for (PendingWindow& window : parts_.windows) {
      window.partition = current(window.partition);
      for (SortKey& key : window.order) update({&key.value});
      if (auto* const total = std::get_if<AggregateCall>(&window.call)) {
        update({&total->argument, &total->filter});
        for (SortKey& key : total->order) update({&key.value});
        totals.emplace_back(window.partition, *total);
        continue;
      }
      auto& bound = std::get<WindowCall>(window.call);
      update({&bound.argument, &bound.fallback});
      auto same = std::ranges::find_if(steps, [&](const step::Window& known) {
        return known.order == window.order && std::ranges::equal(known.partition, window.partition, is_same);
      });
      if (same == steps.end()) same = steps.insert(same, {window.partition, window.order});
      same->calls.push_back(bound);
    }
    const Plan input = plan_;
    // Those without keys come first, while the rows still have the input's order. Others follow their like.
    std::ranges::stable_sort(steps, {}, [](const step::Window& window) { return describe(window.partition); });
    for (step::Window& window : steps) plan_ = make_plan(std::move(window), {plan_});
    for (const auto& [partition, total] : totals) {
      const Plan groups = make_aggregate(input, partition, {total});
      Exprs conditions;
      for (const Expr& key : partition)
        conditions.push_back(call("IS NOT DISTINCT FROM", {key, groups->columns[conditions.size()]}));
      plan_ = make_join(step::Join::Kind::kLeft, plan_, groups, conditions);
    }
  }

  void add_distinct(Exprs& values, SortKeys& order) {
    plan_ = make_aggregate(plan_, values, {});
    const ColumnSet kept(plan_->columns);
    for (SortKey& key : order) {
      const Expr written = key.value;
      key.value = rewrite(written, [&](const Expr& node) {
        const std::size_t index = index_of(values, node);
        return index < values.size() ? plan_->columns[index] : nullptr;
      });
      if (!kept.covers(key.value))
        text_.refuse(
            place_of_key(order, key),
            fmt::format("with DISTINCT, ORDER BY can use only what is selected, and {} is not", describe(written)));
    }
    values = plan_->columns;
  }

  Binder& binder_;
  const QueryText& text_;
  const PgQuery__SelectStmt& select_;
  const Scope scope_;
  Plan plan_;
  const TableFormat format_;
  SelectParts parts_;
  std::vector<Item> items_;

  // Once the grouping is planned: its keys, their columns, and the columns of the rows before it.
  Exprs keys_;
  Exprs key_columns_;
  ColumnSet ungrouped_;
  std::map<const Expression*, Expr> subquery_values_;
};

}  // namespace

Relation Binder::bind_select(const PgQuery__SelectStmt& select, const Relation& input, const Scope* outer) {
  return SelectBinder(*this, select, input, outer).bind();
}

}  // namespace faro::detail
