#include "sql/scope.hpp"

#include <fmt/ranges.h>

#include "base/ascii.hpp"
#include "base/errors.hpp"
#include "base/wording.hpp"
#include "table/expressions/functions.hpp"

namespace faro::detail {

Scope::Scope(std::vector<NamedColumn> columns, const Scope* outer) : columns_(std::move(columns)), outer_(outer) {
  for (const NamedColumn& column : columns_) indices_.emplace(in_lower_case(trimmed(column.name)), indices_.size());
}

std::optional<std::size_t> Scope::find(std::string_view table, std::string_view name) const {
  std::vector<std::size_t> found;
  for (auto [entry, end] = indices_.equal_range(in_lower_case(trimmed(name))); entry != end; ++entry) {
    const NamedColumn& column = columns_[entry->second];
    if (table.empty() ? column.visibility != NamedColumn::Visibility::kQualified
                      : equals_in_any_case(column.table, table))
      found.push_back(entry->second);
  }
  std::ranges::sort(found);
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(found, is_better)) std::erase_if(found, std::not_fn(is_better));
  };
  prefer([&](std::size_t index) { return columns_[index].visibility != NamedColumn::Visibility::kHidden; });
  if (std::ranges::all_of(found,
                          [&](std::size_t index) { return columns_[index].table == columns_[found.front()].table; }))
    prefer([&](std::size_t index) { return columns_[index].name == name; });
  if (found.size() <= 1) return found.empty() ? std::nullopt : std::optional(found.front());

  const NamedColumn& first = columns_[found[0]];
  const NamedColumn& second = columns_[found[1]];
  if (first.table == second.table) fail(kBadUsage, "two columns are called {}: rename one with AS", excerpt(name));
  fail(kBadUsage, "{0} may be {1}.{0} or {2}.{0}: say which", name, first.table, second.table);
}

Expr Scope::resolve(std::span<const std::string> parts) const {
  std::optional<std::size_t> index = parts.size() > 1 ? find(parts[0], parts[1]) : std::nullopt;
  const std::size_t used = index ? 2 : 1;
  if (!index) index = find("", parts[0]);
  if (!index) return nullptr;
  Expr value = columns_[*index].column;
  for (const std::string& member : parts.subspan(used)) value = member_of(value, member);
  return value;
}

void Scope::refuse_unknown(std::span<const std::string> parts) const {
  constexpr std::size_t kMostListed = 40;
  const auto is_of_table = [&](const NamedColumn& column) {
    return parts.size() > 1 && equals_in_any_case(column.table, parts[0]);
  };
  const bool has_table = std::ranges::any_of(columns_, is_of_table);
  std::vector<std::string> names;
  for (const NamedColumn& column : columns_) {
    if (has_table ? is_of_table(column) : column.visibility == NamedColumn::Visibility::kShown)
      names.push_back(column.name);
  }
  const std::string& name = parts[has_table ? 1 : 0];
  const std::string advice = suggestion(name, names);
  const bool is_cut = names.size() > kMostListed;
  if (is_cut) names.resize(kMostListed);
  throw UnknownColumn(fmt::format("there is no {} {}{}; {}{}{}",
                                  parts.size() > 1 && !has_table ? "table or column" : "column", excerpt(name), advice,
                                  names.empty() ? "there are no columns here" : "the columns are ",
                                  fmt::join(names, ", "), is_cut ? " and more" : ""));
}

}  // namespace faro::detail
