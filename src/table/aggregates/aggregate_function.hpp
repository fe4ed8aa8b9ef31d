// Aggregate functions. They read and write cells as ascending keys.
#pragma once

#include "table/expressions/expression.hpp"

namespace faro::detail {

struct SortKey {
  Expr value;
  bool is_descending = false;
  bool nulls_first = false;

  [[nodiscard]] CellFormat format() const { return {true, is_descending, nulls_first}; }

  friend bool operator==(const SortKey& left, const SortKey& right) {
    return is_same(left.value, right.value) && left.format() == right.format();
  }
};

using SortKeys = std::vector<SortKey>;

[[nodiscard]] SortKeys ascending(const Exprs& values);
[[nodiscard]] Exprs values_of(const SortKeys& keys);
[[nodiscard]] std::string describe(const SortKeys& keys);

/// An aggregate whose state has a fixed size, so that a map task can combine in place. A state starts as zeros, and is
/// not aligned. The result does not depend on the order of the updates and merges. Threads share it.
class Fold {
 public:
  virtual ~Fold() = default;

  [[nodiscard]] virtual std::size_t state_size() const = 0;
  /// Adds the cell at each cursor to the state that is `offset` bytes into the combiner of that index, and moves the
  /// cursor on. A fold without an argument reads none.
  virtual void update(std::span<char* const> combiners, std::size_t offset, const char** cursors) const = 0;
  virtual void merge(char* state, const char* other) const = 0;
  /// Throws Error if the result overflows.
  virtual void finish(const char* state, ByteWriter& out) const = 0;

  void update_one(char* state, const char* cell) const { update({&state, 1}, 0, &cell); }
};

using FoldPtr = std::shared_ptr<const Fold>;

/// An aggregate that must see a group's values in order. The shuffle sorts them, so it holds none. For one task.
class Collector {
 public:
  virtual ~Collector() = default;

  /// Starts a group that has `count` values, which may be none.
  virtual void start(std::uint64_t count) = 0;
  /// The next value, which the group has `repeats` times.
  virtual void add(std::string_view cell, std::uint64_t repeats, ByteWriter& out) = 0;
  /// Ends the result's cell.
  virtual void finish(ByteWriter& out) = 0;
};

/// A bound aggregate. It has a fold or a collector.
struct AggregateCall {
  /// The column that it makes.
  Expr result;
  /// Null for a count of all rows.
  Expr argument;
  FoldPtr fold;

  std::function<std::unique_ptr<Collector>()> make_collector = nullptr;
  /// The rows that give the collector a value, and the order of those values. Ties are in the order of the values.
  Expr filter = nullptr;
  SortKeys order = {};
  /// Ties are first put in the order of the input, or its reverse, where the input has one.
  enum class Ties { kByValue, kEarlierFirst, kLaterFirst } ties = Ties::kByValue;
  /// The collector reads only the first value, so a map task need pass on no other.
  bool reads_only_first = false;
  /// If it is set, the call is this one of only the different values of `argument`.
  std::shared_ptr<const AggregateCall> of_distinct = nullptr;

  [[nodiscard]] Exprs inputs() const;
};

/// An aggregate as a query writes it.
struct AggregateRequest {
  /// In lower case.
  std::string name;
  Exprs arguments = {};
  bool is_distinct = false;
  Expr filter = nullptr;
  SortKeys order = {};

  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] std::vector<std::string> aggregate_function_names();
[[nodiscard]] bool is_aggregate_function(std::string_view name);
/// Throws Error.
[[nodiscard]] AggregateCall bind_aggregate(const AggregateRequest& request);

}  // namespace faro::detail
