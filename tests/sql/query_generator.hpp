#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace faro::test {

/// Makes random tables, and queries over them that mean the same to faro, SQLite and DuckDB. Each query has one right
/// answer: its real numbers are multiples of a power of two, and it breaks every tie that could change its rows.
class QueryGenerator {
 public:
  struct Table {
    std::string name;
    /// The cells of `id`, `k`, `n`, `x` and `s`, which are three integers, a double and a text. A null is empty.
    std::vector<std::vector<std::string>> rows;
  };

  struct Query {
    std::string sql;
    bool is_ordered = false;
  };

  explicit QueryGenerator(std::uint64_t seed);

  [[nodiscard]] const std::vector<Table>& tables() const { return tables_; }
  [[nodiscard]] Query next_query();
  [[nodiscard]] std::size_t below(std::size_t limit) { return random_() % limit; }
  [[nodiscard]] std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

 private:
  enum Kind { kInteger, kReal, kText };
  using Kinds = std::vector<Kind>;

  struct Field {
    std::string sql;
    Kind kind;
  };

  /// What expressions can read.
  struct Source {
    std::string sql;
    std::vector<Field> fields;
    double most_rows = 0;
    bool allows_subqueries = false;
  };

  bool chance(std::size_t percent) { return below(100) < percent; }
  Kind any_kind() { return static_cast<Kind>(below(4) % 3); }
  Kinds some_kinds();

  std::string constant(Kind kind);
  std::string column(const Source& from, Kind kind);
  std::string value(const Source& from, Kind kind, int depth);
  std::string integer(const Source& from, int depth);
  std::string real(const Source& from, int depth);
  std::string text(const Source& from, int depth);
  std::string condition(const Source& from, int depth);
  std::string link(const Source& left, const Source& right, bool allows_inequality);
  std::string subquery_rows(const Source& outer, const Source& inner, bool allows_inequality);
  std::string subquery_condition(const Source& outer);
  std::string scalar_subquery(const Source& outer, Kind kind);
  std::string aggregate(const Source& from, Kind kind, bool allows_distinct);
  std::string window(const Source& from, Kind kind, bool may_number_rows);
  std::string direction();
  std::string order_by_all(std::size_t columns);

  Source base_table();
  Source from_item(int depth);
  Source joined(int depth);
  Source select(const Kinds& kinds, int depth, bool is_outermost);
  Source query(const Kinds& kinds, int depth, bool is_outermost);

  std::mt19937_64 random_;
  std::vector<Table> tables_;
  /// The current query's WITH, once it has been made.
  std::vector<Source> common_tables_;
  int aliases_ = 0;
};

}  // namespace faro::test
