#pragma once

#include "table/operators/join_table.hpp"
#include "table/operators/row_exchange.hpp"

namespace faro::detail {

/// How a join's sides are encoded, and what it makes of them. Tasks share it.
struct JoinFormat {
  /// What the result has of a side's rows, besides any pairs.
  enum class Kept { kNone, kUnmatched, kMatched, kMarked };

  struct Side {
    /// Those that the result or the residual conditions read.
    Exprs columns;
    RowFormat format;
    /// The same, without the columns.
    RowFormat keys;
    std::optional<RowDecoder> decoder;
    Kept kept = Kept::kNone;
    /// What a row must meet to match at all.
    Exprs needs;
  };

  const PlanNode& plan;
  const step::Join& join;
  const JoinKeys keys;
  std::array<Side, 2> sides;

  explicit JoinFormat(const PlanNode& node);

  /// False if the key has a null that equals nothing.
  [[nodiscard]] bool can_match(const RecordView& record) const;
};

/// Matches the rows of one side with a table of the other's, and gives the join's rows to a sink. For one task.
class JoinProbe {
 public:
  JoinProbe(const TaskContext& task, const JoinFormat& format, std::size_t table_side, const BatchSink& sink);

  /// `records` have the keys of the rows of `batch` from `first` on. `batch` has its side's columns. It sets `matched`
  /// for those of its rows that have a match.
  void probe(const JoinTable& table, std::span<const RecordView> records, const Batch& batch, std::size_t first,
             bool* matched);
  /// For rows that will meet no other table.
  void finish_rows(const Batch& batch, const bool* matched);
  /// Once the table has met all the rows that it will.
  void finish_table(const JoinTable& table);

 private:
  using Entry = JoinTable::Entry;

  void add_pairs(const Batch& batch, std::uint32_t row, Entry* entry, bool* matched);
  void flush_pairs(const Batch& batch, bool* matched);
  /// Returns whether the entries that have been gathered make a batch.
  [[nodiscard]] bool gather(Entry& entry);
  [[nodiscard]] Batch gathered_rows();
  /// Rows of one side that are in no pair.
  void emit_alone(std::size_t side, const Batch& rows, const std::uint8_t* marks);

  const TaskContext& task_;
  const JoinFormat& format_;
  const std::size_t table_side_;
  const BatchSink& sink_;
  Arena arena_;
  /// Its batches have the left columns, the right ones, and any mark.
  ColumnPicker picker_;
  Evaluator residual_;
  const std::size_t most_rows_;

  std::vector<Entry*> entries_;
  std::size_t entry_bytes_ = 0;
  /// The row that each of the entries is paired with.
  std::vector<std::uint32_t> rows_;
};

}  // namespace faro::detail
