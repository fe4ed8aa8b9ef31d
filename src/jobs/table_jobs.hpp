// The same jobs on Parquet, whose rows have typed columns and no bytes of their own. A field is a column's name, its
// number from 1, or a path into a struct. The jobs are collective, and throw Error.
#pragma once

#include "jobs/jobs.hpp"

namespace faro::detail {

struct TableJobSource {
  const Context& context;
  std::vector<std::string> paths;
  /// For an input that is text, beside one that is Parquet.
  ReadOptions read = {};

  /// Collective.
  [[nodiscard]] bool is_parquet() const;
};

/// Columns are compared by their types, and a null is lowest. Ties keep the input's order.
struct TableOrder {
  /// An empty field stands for all the columns.
  std::vector<std::pair<std::string, KeyFlags>> keys;
  bool is_unique = false;
};

void run_sort(const TableJobSource& source, const TableOrder& order, const JobOptions& options);
void run_shuffle(const TableJobSource& source, std::optional<std::uint64_t> seed, const JobOptions& options);
/// `key` is a list of fields.
void run_partition(const TableJobSource& source, const std::optional<std::string>& key, const TableOrder& order,
                   const JobOptions& options);
/// Without a `key`, whole rows are compared.
void run_distinct(const TableJobSource& source, const std::optional<std::string>& key, const std::string& keep_by,
                  const DistinctRule& rule, const JobOptions& options);

/// One `--agg`, whose column is made for each field of a list.
struct GroupAggregate {
  GroupColumn column;
  std::optional<std::string> fields;
};

void run_group(const TableJobSource& source, const std::optional<std::string>& key,
               const std::vector<GroupAggregate>& aggregates, bool is_sorted, const JobOptions& options);

struct TableJoinInput {
  TableJobSource source;
  std::string key;
  bool keeps_unmatched = false;
};

void run_join(const std::vector<TableJoinInput>& inputs, const JoinRule& rule, const JobOptions& options);

// Each of these returns what is wrong, if anything.
[[nodiscard]] std::optional<std::string> find_disorder(const TableJobSource& source, const TableOrder& order);
/// If `order` is unique, the result must be what a sort makes of `expected`.
[[nodiscard]] std::optional<std::string> compare_rows(const TableJobSource& result, const TableJobSource& expected,
                                                      const TableOrder& order);

}  // namespace faro::detail
