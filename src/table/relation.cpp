#include "table/relation.hpp"

namespace faro::detail {

Relation Relation::of(const TableSourcePtr& source, TableFormat format) {
  Relation relation{make_scan(source), {}, format};
  for (auto column = relation.plan->columns.begin(); const SourceColumn& given : source->columns()) {
    const bool is_shadowed =
        given.is_hidden && std::ranges::count(relation.columns, given.name, &NamedColumn::name) != 0;
    if (!is_shadowed)
      relation.columns.push_back(
          {given.name, *column, "",
           given.is_hidden ? NamedColumn::Visibility::kHidden : NamedColumn::Visibility::kShown});
    ++column;
  }
  return relation;
}

Relation Relation::shown() const {
  Relation kept = *this;
  std::erase_if(kept.columns,
                [](const NamedColumn& column) { return column.visibility != NamedColumn::Visibility::kShown; });
  return kept.renamed("");
}

Relation Relation::renamed(const std::string& table) const {
  Relation fresh{nullptr, {}, format};
  Exprs old_columns;
  for (const NamedColumn& named : columns) {
    if (named.visibility == NamedColumn::Visibility::kQualified) continue;
    Expression column = *named.column;
    column.name = named.name;
    fresh.columns.push_back(
        {named.name, std::make_shared<const Expression>(std::move(column)), table, named.visibility});
    old_columns.push_back(named.column);
  }
  fresh.plan = make_project(plan, fresh.values(), std::move(old_columns));
  return fresh;
}

std::vector<std::string> Relation::names() const {
  std::vector<std::string> all;
  all.reserve(columns.size());
  for (const NamedColumn& column : columns) all.push_back(column.name);
  return all;
}

Exprs Relation::values() const {
  Exprs all;
  for (const NamedColumn& column : columns) all.push_back(column.column);
  return all;
}

}  // namespace faro::detail
