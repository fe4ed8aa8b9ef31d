// The jobs of the tool's commands. Each builds a plan, and runs it. They are collective, and throw Error.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "faro/context.hpp"
#include "faro/table_options.hpp"
#include "formats/ordering/record_order.hpp"
#include "formats/text/bad_records.hpp"
#include "jobs/record_key.hpp"

namespace faro::detail {

/// One input of a job.
struct JobSource {
  Dataset<Record> records;
  /// For messages.
  std::string name;
  ValueRules rules;
  BadRecords bad_records;
};

/// Which records a job reads, and what it does with its result.
struct JobOptions {
  /// In SQL. The first sees the input, and the second the result.
  std::optional<std::string> where;
  std::optional<std::string> select;
  std::optional<std::uint64_t> limit;
  std::string path = "-";
  TableWriteOptions write;
  /// Called once the input has been looked at, just before the write claims `path`.
  std::function<void()> before_write = [] {};

  /// Whether the result is written from typed columns, and not from the records' own text.
  [[nodiscard]] bool writes_columns() const;
  /// Whether the lines of the result are counted or cut, so that each must come from one row of the plan.
  [[nodiscard]] bool needs_row_for_line() const { return limit || write.lays_out_parts(); }
  /// Whether anything may ask for a field by its number, as `column1`.
  [[nodiscard]] bool numbers_columns() const;
};

/// Refuses a bad output before any input is read. `records` is the kind of the input, if that is text. The result
/// keeps other runs from the output, and must go before the write.
[[nodiscard]] std::shared_ptr<void> reserve_output(const Context& context, const JobOptions& options,
                                                   std::optional<Format::Kind> records = {});

void run_sort(const JobSource& source, const RecordOrder& order, bool is_unique, const JobOptions& options);
/// Without a seed, it takes a new one.
void run_shuffle(const JobSource& source, std::optional<std::uint64_t> seed, const JobOptions& options);
/// Into `options.write.parts`. Without a key, the records are dealt in turn. Without a number of parts, they are
/// only sorted, and the options cut them.
void run_partition(const JobSource& source, const std::optional<RecordKey>& key,
                   const std::optional<RecordOrder>& order, const JobOptions& options);

struct DistinctRule {
  enum class Keep { kFirst, kLast, kMin, kMax };

  /// Whether a record whose whole key is missing equals no other.
  bool missing_keys_are_unequal = false;
  Keep keep = Keep::kFirst;
  bool counts = false;
  bool is_sorted = false;
};

struct DistinctJob {
  RecordKey key;
  /// For kMin and kMax.
  std::optional<Field> keep_by;
  DistinctRule rule;
};

void run_distinct(const JobSource& source, const DistinctJob& job, const JobOptions& options);

/// One column of the result of `group`.
struct GroupColumn {
  enum class Operation { kCount, kSum, kMin, kMax, kMean, kPercentile, kFirst, kLast, kDistinct, kCollect };
  /// A whole percent is so many of a percentile's parts.
  static constexpr std::uint64_t kPartsInPercent = 100;
  static constexpr std::uint64_t kPartsInWhole = 100 * kPartsInPercent;

  Operation operation = Operation::kCount;
  /// As the user wrote it.
  std::string name;
  std::uint64_t percentile_parts = 0;
  /// Only a count can do without.
  std::optional<Field> field = {};

  [[nodiscard]] bool reads_numbers() const {
    return operation >= Operation::kSum && operation <= Operation::kPercentile;
  }
};

/// A key without fields puts all the records in one group.
void run_group(const JobSource& source, const RecordKey& key, const std::vector<GroupColumn>& columns, bool is_sorted,
               const JobOptions& options);

struct JoinRule {
  enum class Kind {
    /// A line for each combination of records that match, and for the unmatched records that are kept.
    kPairs,
    /// The first input's records that match, as they are.
    kMatched,
    /// The unmatched records that are kept, as they are.
    kUnmatched,
  };

  Kind kind = Kind::kPairs;
  /// For a field that is missing or empty.
  std::string fill;
  /// Whether a key that has a missing field matches nothing.
  bool missing_keys_are_unequal = false;
  bool is_sorted = false;
};

struct JoinJob {
  struct Input {
    JobSource source;
    RecordKey key;
    bool keeps_unmatched = false;
  };

  /// With more than two, the kind is kPairs, and all or none keep their unmatched records.
  std::vector<Input> inputs;
  JoinRule rule;
  /// Of the lines.
  Format format;
  Warn warn;
};

void run_join(const JoinJob& job, const JobOptions& options);

}  // namespace faro::detail
