// Compares faro with SQLite on generated tables and queries. These variables make it a long run:
//   FARO_SQL_QUERIES   how many queries to run
//   FARO_SQL_SEED      the seed of the first round of queries; each further round has the next
//   FARO_SQL_RECORD    a file that gets each round's tables, queries and answers, to compare with another engine
// SQLite 3.40 loses rows of a RIGHT JOIN after a join whose condition is always false, so ask another engine about a
// difference in such a query.
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <sqlite3.h>

#include <algorithm>
#include <fstream>
#include <span>

#include "sql/answers.hpp"
#include "sql/query_generator.hpp"
#include "support/ranks.hpp"

namespace faro::test {
namespace {

constexpr std::size_t kQueriesInRound = 20;

std::uint64_t number_in_environment(const char* name, std::uint64_t usual) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

/// Spells each number one way. No generated text has a comma.
std::string canonical_row(const std::string& line) {
  Lines cells = split_at(',', line + ',');
  for (std::string& cell : cells) {
    char* end = nullptr;
    const double number = std::strtod(cell.c_str(), &end);
    if (!cell.empty() && *end == '\0') cell = fmt::format("{:.12g}", number + 0.0);
  }
  return fmt::format("{}", fmt::join(cells, ","));
}

Lines canonical_rows(Lines rows, bool is_ordered) {
  std::ranges::transform(rows, rows.begin(), canonical_row);
  if (!is_ordered) std::ranges::sort(rows);
  return rows;
}

class Sqlite {
 public:
  Sqlite() {
    sqlite3_open(":memory:", &database_);
    run("PRAGMA case_sensitive_like = true");
  }
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() { sqlite3_close(database_); }

  /// The rows, as faro writes them in CSV.
  Lines run(const std::string& script) {
    Lines rows;
    const auto add_row = [](void* lines, int count, char** values, char**) {
      Lines cells;
      for (const char* value : std::span(values, static_cast<std::size_t>(count))) {
        const std::string text = value != nullptr ? value : "";
        const bool is_blank = value != nullptr && text.find_first_not_of(' ') == std::string::npos;
        cells.push_back(is_blank ? fmt::format("\"{}\"", text) : text);
      }
      static_cast<Lines*>(lines)->push_back(fmt::format("{}", fmt::join(cells, ",")));
      return 0;
    };
    EXPECT_EQ(sqlite3_exec(database_, script.c_str(), add_row, &rows, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database_) << '\n'
        << script;
    return rows;
  }

 private:
  sqlite3* database_ = nullptr;
};

std::string csv_of(const QueryGenerator::Table& table) {
  std::string csv = "id,k,n,x,s\n";
  for (const Lines& row : table.rows) csv += fmt::format("{}\n", fmt::join(row, ","));
  return csv;
}

std::string script_for(const QueryGenerator::Table& table) {
  std::string script = fmt::format("CREATE TABLE {} (id bigint, k bigint, n bigint, x double, s text);", table.name);
  for (Lines row : table.rows) {
    for (std::string& cell : row) cell = cell.empty() ? "NULL" : fmt::format("'{}'", cell);
    script += fmt::format("INSERT INTO {} VALUES ({});", table.name, fmt::join(row, ","));
  }
  return script;
}

Settings random_settings(QueryGenerator& random) {
  Settings settings = random.below(2) == 0 ? tight_settings() : Settings{};
  settings.set("threads", random.pick({"1", "2", "3"}));
  settings.set("input.split_size", random.pick({"auto", "1K", "300"}));
  settings.set("shuffle.partitions", random.pick({"auto", "1", "2", "5"}));
  settings.set("shuffle.spill.force_records", random.pick({"auto", "23", "97"}));
  settings.set("join.broadcast_size", random.pick({"auto", "0", "1M"}));
  return settings;
}

void run_round(std::uint64_t seed, std::ostream& record) {
  SCOPED_TRACE(fmt::format("FARO_SQL_SEED={} FARO_SQL_QUERIES={}", seed, kQueriesInRound));
  const TemporaryDirectory directory;
  QueryGenerator generator(seed);
  Sqlite sqlite;
  SqlOptions options;
  options.read.types = {{"id", "bigint"}, {"k", "bigint"}, {"n", "bigint"}, {"x", "double"}, {"s", "text"}};
  record << "round " << seed << '\n';
  for (const QueryGenerator::Table& table : generator.tables()) {
    options.tables.emplace_back(table.name, directory.write(table.name + ".csv", csv_of(table)));
    sqlite.run(script_for(table));
    record << "table " << script_for(table) << '\n';
  }
  std::vector<QueryGenerator::Query> queries;
  while (queries.size() < kQueriesInRound) {
    // An answer with no rows shows little, so most such queries are passed over.
    const QueryGenerator::Query query = generator.next_query();
    if (!sqlite.run(query.sql).empty() || generator.below(6) == 0) queries.push_back(query);
  }

  const int ranks = 1 + static_cast<int>(generator.below(3));
  run_ranks(ranks, random_settings(generator), [&](Context& context) {
    for (const auto& [sql, is_ordered] : queries) {
      Answer answer = answer_of(context, directory, sql, options);
      if (context.rank() != 0) continue;
      const std::string place = fmt::format("seed {}: {}", seed, sql);
      EXPECT_EQ(answer.error, "") << place;
      if (answer.lines.empty()) continue;
      answer.lines.erase(answer.lines.begin());
      const Lines rows = canonical_rows(answer.lines, is_ordered);
      EXPECT_EQ(rows, canonical_rows(sqlite.run(sql), is_ordered)) << place;
      record << (is_ordered ? "ordered " : "unordered ") << sql << '\n';
      for (const std::string& row : rows) record << "row " << row << '\n';
    }
  });
}

TEST(GeneratedQueries, AgreeWithSqlite) {
  const std::uint64_t queries = number_in_environment("FARO_SQL_QUERIES", 400);
  const std::uint64_t first_seed = number_in_environment("FARO_SQL_SEED", 1);
  std::ofstream record;
  if (const char* const path = std::getenv("FARO_SQL_RECORD")) record.open(path);
  for (std::uint64_t round = 0; round * kQueriesInRound < queries; ++round) run_round(first_seed + round, record);
}

}  // namespace
}  // namespace faro::test
