#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "faro/dataset.hpp"
#include "faro/detail/table_rows.hpp"
#include "faro/table_options.hpp"

namespace faro {

struct ColumnInfo {
  std::string name;
  /// As SQL spells it, such as `bigint` or `text[]`.
  std::string type;

  friend bool operator==(const ColumnInfo&, const ColumnInfo&) = default;
};

enum class JoinKind { kInner, kLeft, kRight, kFull, kSemi, kAnti };

class GroupedTable;

/// Rows of named, typed columns. It is a plan, which runs only at an action, and anew at each. Every rank must make the
/// same calls in the same order. The strings that its functions take are SQL, and a fault in one throws Error at once.
class Table {
 public:
  /// Made by faro.
  explicit Table(std::shared_ptr<const detail::TableState> state) : state_(std::move(state)) {}

  /// A dataset of tuples, with a name for each element. An element is a bool, a number, a std::string, or an optional
  /// of one.
  template <class Row>
  [[nodiscard]] static Table from(const Dataset<Row>& rows, const std::vector<std::string>& names) {
    const auto [engine, node] = detail::DatasetAccess::parts_of(rows);
    return Table(detail::table_of_cells(engine, detail::to_cells<Row>(node), detail::cell_kinds<Row>(), names));
  }

  /// The reverse of from(). Each column is cast to its element's type. A null needs an optional.
  template <class Row>
  [[nodiscard]] Dataset<Row> to_dataset() const {
    auto [engine, cells] = detail::cells_of_table(*state_, detail::cell_kinds<Row>());
    return detail::DatasetAccess::make(std::move(engine), detail::from_cells<Row>(std::move(cells)));
  }

  [[nodiscard]] std::vector<ColumnInfo> schema() const;
  /// The optimized plan, with its shuffles, and what is pushed into each scan.
  [[nodiscard]] std::string explain() const;

  [[nodiscard]] Table where(const std::string& condition) const;
  /// Such as `id, price * 1.25 AS gross`.
  [[nodiscard]] Table select(const std::string& list) const;
  /// Such as `price DESC, id`.
  [[nodiscard]] Table sort(const std::string& keys) const;
  [[nodiscard]] Table limit(std::uint64_t rows) const;
  /// Each different row once, or with `keys` the first row that has each of their values.
  [[nodiscard]] Table distinct(const std::string& keys = "") const;
  [[nodiscard]] GroupedTable group_by(const std::string& keys) const;
  /// `on` lists columns that both have, or is a condition, in which the tables are called `l` and `r`.
  [[nodiscard]] Table join(const Table& other, const std::string& on, JoinKind kind = JoinKind::kInner) const;
  /// The rows in a random order. A seed gives the same one at any number of ranks.
  [[nodiscard]] Table shuffle(std::uint64_t seed) const;
  /// Rows that are equal in `keys` go to the same one of `parts` partitions. With 0, there is one for each rank.
  [[nodiscard]] Table partition_by(const std::string& keys, int parts = 0) const;

  /// The same rows, which the first action that needs them stores for the later ones.
  [[nodiscard]] Table cache() const;
  /// One row of each group whose `text` is nearly the same, in the table's order.
  [[nodiscard]] Table dedup(const std::string& text, const DedupOptions& options = {}) const;
  /// The rows whose `text` shares no n-gram of words with the `reference_text` of `references`, in the table's order.
  [[nodiscard]] Table decontaminate(const std::string& text, const Table& references, const std::string& reference_text,
                                    int ngram = kUsualOverlapWords) const;

  // These are actions.
  [[nodiscard]] std::uint64_t count() const;
  /// To one file, to `-` for standard output, or to a directory of parts if the path ends in `/`.
  void write(const std::string& path, const TableWriteOptions& options = {}) const;
  /// The first rows, aligned under the names, for a terminal.
  [[nodiscard]] std::string preview(std::size_t rows = 40) const;

 private:
  friend class GroupedTable;
  friend struct detail::TableAccess;

  std::shared_ptr<const detail::TableState> state_;
};

/// What `Table::group_by` returns.
class GroupedTable {
 public:
  /// The keys, and then `aggregates`, such as `count(*) AS n, sum(price)`.
  [[nodiscard]] Table agg(const std::string& aggregates) const;

 private:
  friend class Table;

  GroupedTable(Table table, std::string keys) : table_(std::move(table)), keys_(std::move(keys)) {}

  Table table_;
  std::string keys_;
};

/// A value for a query. It is never read as SQL.
struct Parameter {
  /// As if it stood in quotes: it is text, but takes the type of what it meets.
  Parameter(std::convertible_to<std::string> auto value)  // NOLINT(google-explicit-constructor)
      : text(std::move(value)) {}
  /// Of a type such as `bigint`, if one is given. Without `text` it is null.
  Parameter(std::optional<std::string> text, std::string type) : text(std::move(text)), type(std::move(type)) {}

  std::optional<std::string> text;
  std::string type;
};

struct SqlOptions {
  /// Names for the query to use. Each stands for a file, a directory or a glob, or for a table.
  std::vector<std::pair<std::string, std::variant<std::string, Table>>> tables{};
  /// `$1`, `$2` and so on.
  std::vector<Parameter> parameters{};
  ReadOptions read{};
  /// What COPY starts from.
  TableWriteOptions copy{};
  /// COPY writes nothing. Its query is a result instead, so that it can be explained.
  bool returns_copies = false;
  /// A script that has a second result is refused, as when results go to one file.
  bool allows_one_result = false;
};

}  // namespace faro
