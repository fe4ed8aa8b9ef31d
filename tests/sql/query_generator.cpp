#include "sql/query_generator.hpp"

#include <algorithm>

namespace faro::test {
namespace {

/// No join may be able to give more rows than this.
constexpr double kMostJoinedRows = 100'000;

/// Puts the parts in the places of each `@`. A braced list is computed in order, so every compiler draws alike.
std::string fill(std::string_view pattern, std::initializer_list<std::string> parts) {
  std::string filled;
  const std::string* part = parts.begin();
  for (const char letter : pattern) filled += letter == '@' ? *part++ : std::string(1, letter);
  return filled;
}

void append(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

const std::vector<std::string>& words() {
  static const std::vector<std::string> all = {"a", "ab", "abc", "B", "Ba", "b a", "zz", "a_c", "a_much_longer_word"};
  return all;
}

}  // namespace

QueryGenerator::QueryGenerator(std::uint64_t seed) : random_(seed) {
  for (const char* name : {"a", "b", "c"}) {
    Table& table = tables_.emplace_back(Table{name, {}});
    const std::size_t rows = chance(8) ? 0 : 1 + below(chance(20) ? 4 : chance(80) ? 60 : 300);
    const std::size_t keys = 1 + below(12);
    const std::size_t null_percent = chance(25) ? 0 : chance(90) ? 15 : 85;
    const auto or_null = [&](const std::string& cell) { return chance(null_percent) ? "" : cell; };
    while (table.rows.size() < rows) {
      table.rows.push_back({std::to_string(table.rows.size()), or_null(std::to_string(below(keys))),
                            or_null(std::to_string(static_cast<int>(below(41)) - 20)),
                            or_null(std::to_string(static_cast<double>(below(41)) / 4 - 5)), or_null(pick(words()))});
    }
  }
}

QueryGenerator::Kinds QueryGenerator::some_kinds() {
  Kinds kinds = {kInteger};
  for (std::size_t more = below(4); more != 0; --more) kinds.push_back(any_kind());
  return kinds;
}

std::string QueryGenerator::constant(Kind kind) {
  if (chance(5)) return kind == kText ? "CAST(NULL AS text)" : kind == kReal ? "CAST(NULL AS double)" : "(0 + NULL)";
  if (kind == kText) return fill("'@'", {pick(words())});
  return kind == kReal ? pick({"0.5", "(-1.25)", "2.0", "3e0"}) : pick({"0", "1", "2", "3", "7", "(-4)"});
}

std::string QueryGenerator::column(const Source& from, Kind kind) {
  std::vector<std::string> names;
  for (const Field& field : from.fields) {
    if (field.kind == kind) names.push_back(field.sql);
  }
  // A bare number would stand for an item of the select list in GROUP BY.
  return !names.empty() ? pick(names) : fill("coalesce(@, @)", {constant(kind), constant(kind)});
}

std::string QueryGenerator::value(const Source& from, Kind kind, int depth) {
  if (depth <= 0 || chance(40)) return chance(85) ? column(from, kind) : constant(kind);
  if (from.allows_subqueries && chance(15)) return scalar_subquery(from, kind);
  const auto part = [&] { return value(from, kind, depth - 1); };
  switch (below(10)) {
    case 0:
      return fill("CASE WHEN @ THEN @ ELSE @ END", {condition(from, depth - 1), part(), part()});
    case 1:
      return fill("CASE @ WHEN 1 THEN @ WHEN 2 THEN @ END", {column(from, kInteger), part(), part()});
    case 2:
      return fill("@(@, @)", {pick({"coalesce", "nullif"}), part(), part()});
    default:
      return kind == kInteger ? integer(from, depth - 1)
             : kind == kReal  ? real(from, depth - 1)
                              : text(from, depth - 1);
  }
}

std::string QueryGenerator::integer(const Source& from, int depth) {
  const auto part = [&] { return value(from, kInteger, depth); };
  switch (below(7)) {
    case 0:
      return fill("(@ * (@ % 5))", {part(), part()});
    case 1:
      return fill("@(@)", {pick({"abs", "- "}), part()});
    case 2:
      return fill("length(@)", {value(from, kText, depth)});
    case 3:
      return fill("CAST(@ AS integer)", {condition(from, depth)});
    default:
      return fill("(@ @ @)", {part(), pick({"+", "-", "%"}), part()});
  }
}

std::string QueryGenerator::real(const Source& from, int depth) {
  switch (below(4)) {
    case 0:
      return fill("(@ / 4.0)", {value(from, kInteger, depth)});
    case 1:
      return fill("@(@)", {pick({"abs", "round"}), value(from, kReal, depth)});
    case 2:
      return fill("(@ * @)", {value(from, kReal, depth), constant(kInteger)});
    default:
      return fill("(@ @ @)", {value(from, kReal, depth), pick({"+", "-"}), value(from, kReal, depth)});
  }
}

std::string QueryGenerator::text(const Source& from, int depth) {
  const auto part = [&] { return value(from, kText, depth); };
  switch (below(5)) {
    case 0:
      return fill("(@ || @)", {part(), part()});
    case 1:
      return fill("@(@)", {pick({"lower", "upper", "trim"}), part()});
    case 2:
      return fill("substring(@, @, @)", {part(), pick({"1", "2", "3"}), pick({"0", "1", "2"})});
    case 3:
      return fill("replace(@, 'a', @)", {part(), pick({"''", "'xy'"})});
    default:
      return fill("CAST(@ AS text)", {value(from, kInteger, depth)});
  }
}

std::string QueryGenerator::condition(const Source& from, int depth) {
  if (depth > 0 && chance(35))
    return fill("(@ @ @)", {condition(from, depth - 1), pick({"AND", "OR", "OR"}), condition(from, depth - 1)});
  if (depth > 0 && chance(10)) return fill("(NOT @)", {condition(from, depth - 1)});
  if (from.allows_subqueries && chance(25)) return subquery_condition(from);
  const Kind kind = any_kind();
  const auto part = [&] { return value(from, kind, depth); };
  const std::string negation = pick({"", "NOT "});
  switch (below(9)) {
    case 0:
      return fill("(@ IS @NULL)", {part(), negation});
    case 1:
      return fill("(@ @BETWEEN @ AND @)", {part(), negation, constant(kind), part()});
    case 2:
      return fill("(@ @IN (@, @, @))", {part(), negation, constant(kind), constant(kind), part()});
    case 3:
      return fill("(@ @LIKE '@')",
                  {value(from, kText, depth), negation, pick({"a%", "%a", "%b%", "_", "a_c", "%_a%"})});
    case 4:
      return fill("(@ IS @DISTINCT FROM @)", {part(), negation, part()});
    default:
      return fill("(@ @ @)", {part(), pick({"=", "<>", "<>", "<", "<=", ">", ">="}), part()});
  }
}

std::string QueryGenerator::link(const Source& left, const Source& right, bool allows_inequality) {
  const Kind kind = chance(70) ? kInteger : any_kind();
  const Kind other = kind != kText && chance(8) ? kReal : kind;
  const std::string comparison = allows_inequality && chance(20) ? pick({"<", "<>", ">="})
                                 : chance(90)                    ? "="
                                                                 : "IS NOT DISTINCT FROM";
  const std::string linked = fill("(@ @ @)", {column(left, kind), comparison, column(right, other)});
  return chance(20) ? fill("@ AND @", {linked, link(left, right, allows_inequality)}) : linked;
}

std::string QueryGenerator::subquery_rows(const Source& outer, const Source& inner, bool allows_inequality) {
  Source nesting = inner;
  nesting.allows_subqueries = outer.most_rows < 1000 && chance(30);
  return fill("FROM @ WHERE @ AND @", {inner.sql, chance(65) ? link(outer, inner, allows_inequality) : "1 = 1",
                                       chance(60) ? condition(nesting, 0) : "1 = 1"});
}

std::string QueryGenerator::subquery_condition(const Source& outer) {
  const Source inner = base_table();
  const std::string negation = pick({"", "NOT "});
  if (chance(45)) return fill("(@EXISTS (SELECT 1 @))", {negation, subquery_rows(outer, inner, true)});
  const Kind kind = any_kind();
  return fill("(@ @IN (SELECT @ @))",
              {column(outer, kind), negation, value(inner, kind, 1), subquery_rows(outer, inner, true)});
}

std::string QueryGenerator::scalar_subquery(const Source& outer, Kind kind) {
  const Source inner = base_table();
  if (chance(75)) return fill("(SELECT @ @)", {aggregate(inner, kind, true), subquery_rows(outer, inner, false)});
  return fill("(SELECT @ @ ORDER BY @ @ LIMIT 1)",
              {column(inner, kind), subquery_rows(outer, inner, false), inner.fields[0].sql, direction()});
}

std::string QueryGenerator::aggregate(const Source& from, Kind kind, bool allows_distinct) {
  const std::string name = kind == kText   ? pick({"min", "max"})
                           : kind == kReal ? pick({"min", "max", "sum"})
                                           : pick({"min", "max", "sum", "count", "count"});
  const bool counts_rows = name == "count" && chance(40);
  const std::string argument = counts_rows ? "*" : value(from, name == "count" ? any_kind() : kind, 1);
  return fill("@(@@)@", {name, allows_distinct && !counts_rows && chance(25) ? "DISTINCT " : "", argument,
                         chance(15) ? fill(" FILTER (WHERE @)", {condition(from, 0)}) : ""});
}

std::string QueryGenerator::direction() { return fill("@ NULLS @", {pick({"ASC", "DESC"}), pick({"FIRST", "LAST"})}); }

std::string QueryGenerator::window(const Source& from, Kind kind, bool may_number_rows) {
  const std::string partition = chance(70) ? fill("PARTITION BY @ ", {column(from, any_kind())}) : "";
  std::string order = fill("ORDER BY @ @", {column(from, any_kind()), direction()});
  if (!may_number_rows || chance(30)) {
    if (kind == kInteger && chance(35)) return fill("@() OVER (@@)", {pick({"rank", "dense_rank"}), partition, order});
    return fill("@ OVER (@@)", {aggregate(from, kind, false), partition, chance(60) ? order : ""});
  }
  // Only rows that are the same in every column still tie.
  for (const Field& field : from.fields) append(order, fill("@ @", {field.sql, direction()}));
  if (kind == kInteger && chance(35))
    return fill("@ OVER (@@)", {pick({"row_number()", "row_number()", "ntile(3)"}), partition, order});
  if (chance(30)) {
    return fill("@(@, @, @) OVER (@@)", {pick({"lag", "lead"}), column(from, kind), pick({"0", "1", "3"}),
                                         column(from, kind), partition, order});
  }
  std::string call = chance(30) ? fill("@(@)", {pick({"first_value", "last_value"}), column(from, kind)})
                                : aggregate(from, kind, false);
  // SQLite 3.40 overlooks the FILTER of a min or a max over a moving frame.
  if (call.starts_with('m')) call = call.substr(0, call.find(" FILTER"));
  return fill("@ OVER (@@ ROWS BETWEEN @)", {call, partition, order,
                                             pick({"2 PRECEDING AND CURRENT ROW", "UNBOUNDED PRECEDING AND CURRENT ROW",
                                                   "1 PRECEDING AND 2 FOLLOWING", "3 PRECEDING AND 1 PRECEDING",
                                                   "CURRENT ROW AND UNBOUNDED FOLLOWING", "1 FOLLOWING AND 4 FOLLOWING",
                                                   "UNBOUNDED PRECEDING AND 1 PRECEDING"})});
}

std::string QueryGenerator::order_by_all(std::size_t columns) {
  std::string keys;
  for (std::size_t key = 1; key <= columns; ++key) append(keys, fill("@ @", {std::to_string(key), direction()}));
  return " ORDER BY " + keys;
}

QueryGenerator::Source QueryGenerator::base_table() {
  const Table& table = tables_[below(tables_.size())];
  const std::string alias = 't' + std::to_string(++aliases_);
  const Field key{alias + ".k", kInteger};
  return {fill("@ AS @", {table.name, alias}),
          {{alias + ".id", kInteger}, key, key, {alias + ".n", kInteger}, {alias + ".x", kReal}, {alias + ".s", kText}},
          static_cast<double>(table.rows.size())};
}

QueryGenerator::Source QueryGenerator::from_item(int depth) {
  const bool is_common = !common_tables_.empty() && chance(50);
  if (!is_common && (depth <= 0 || chance(55))) return base_table();
  Source item = is_common ? common_tables_.front() : query(some_kinds(), depth - 1, false);
  const std::string alias = 't' + std::to_string(++aliases_);
  item.sql = is_common ? "w AS " + alias : fill("(@) AS @", {item.sql, alias});
  for (Field& field : item.fields) field.sql = fill("@.@", {alias, field.sql});
  return item;
}

QueryGenerator::Source QueryGenerator::joined(int depth) {
  Source all = from_item(depth);
  for (int joins = 0; joins < 3 && chance(45); ++joins) {
    const Source left = all;
    const Source right = from_item(depth);
    if ((left.most_rows + 1) * (right.most_rows + 1) > kMostJoinedRows) break;
    all.most_rows = (left.most_rows + 1) * (right.most_rows + 1);
    all.fields.insert(all.fields.end(), right.fields.begin(), right.fields.end());
    const std::string kind = pick({"", "", "LEFT ", "LEFT ", "RIGHT ", "FULL "});
    all.sql += all.most_rows < 2000 && chance(8)
                   ? " CROSS JOIN " + right.sql
                   : fill(" @JOIN @ ON @@", {kind, right.sql, link(left, right, all.most_rows < 5000),
                                             chance(30) ? " AND " + condition(all, 1) : ""});
  }
  return all;
}

QueryGenerator::Source QueryGenerator::select(const Kinds& kinds, int depth, bool is_outermost) {
  const Source from = joined(depth);
  Source nesting = from;
  nesting.allows_subqueries = from.most_rows < 10'000 && chance(50);
  std::string rest = chance(55) ? " WHERE " + condition(nesting, 2) : "";
  const std::size_t form = below(10);
  Source shown = nesting;
  if (form < 4) {
    // The expressions of a grouped query read its keys and its aggregates.
    shown = {};
    std::string keys;
    for (std::size_t count = below(3); count != 0; --count) {
      const Field& key = from.fields[below(from.fields.size())];
      shown.fields.push_back(chance(75) ? key : Field{fill("coalesce(@, @)", {key.sql, constant(key.kind)}), key.kind});
      append(keys, shown.fields.back().sql);
    }
    for (const Kind kind : {kInteger, kReal, kText}) shown.fields.push_back({aggregate(from, kind, true), kind});
    if (!keys.empty()) rest += fill(" GROUP BY @@", {keys, chance(30) ? " HAVING " + condition(shown, 1) : ""});
  }
  Source result{"", {}, from.most_rows + 1};
  std::string items;
  for (const Kind kind : kinds) {
    const bool is_first = result.fields.empty();
    std::string item = value(shown, kind, 2);
    if (form < 4 && is_first) item = aggregate(from, kind, true);
    if (form >= 8 && (is_first || chance(40))) item = window(from, kind, is_first);
    // Only the last step may round, or the engines could disagree on what is equal.
    if (form < 4 && is_outermost && kind == kReal && chance(50)) item = fill("avg(@)", {column(from, kReal)});
    result.fields.push_back({'c' + std::to_string(result.fields.size()), kind});
    append(items, fill("@ AS @", {item, result.fields.back().sql}));
  }
  result.sql = fill("SELECT @@ FROM @@", {chance(15) ? "DISTINCT " : "", items, from.sql, rest});
  return result;
}

QueryGenerator::Source QueryGenerator::query(const Kinds& kinds, int depth, bool is_outermost) {
  const bool has_two_sides = chance(18);
  Source result = select(kinds, depth, is_outermost && !has_two_sides);
  if (has_two_sides) {
    const Source right = select(kinds, depth - 1, false);
    result.sql += fill(" @ @", {pick({"UNION", "UNION ALL", "INTERSECT", "EXCEPT"}), right.sql});
    result.most_rows += right.most_rows;
  }
  if (!is_outermost && chance(20)) {
    result.sql += fill("@ LIMIT @ OFFSET @", {order_by_all(kinds.size()), pick({"1", "5", "20"}), pick({"0", "2"})});
    result.most_rows = 20;
  }
  return result;
}

QueryGenerator::Query QueryGenerator::next_query() {
  aliases_ = 0;
  common_tables_.clear();
  std::string sql;
  if (chance(15)) {
    common_tables_.push_back(query(some_kinds(), 0, false));
    sql = fill("WITH w AS (@) ", {common_tables_.front().sql});
  }
  const Kinds kinds = some_kinds();
  sql += query(kinds, static_cast<int>(below(3)), true).sql;
  if (chance(60)) return {sql, false};
  sql += order_by_all(kinds.size());
  if (chance(50)) sql += fill(" LIMIT @ OFFSET @", {pick({"0", "1", "7", "50"}), pick({"0", "0", "3"})});
  return {sql, true};
}

}  // namespace faro::test
