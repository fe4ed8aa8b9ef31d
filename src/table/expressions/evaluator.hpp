#pragma once

#include "table/expressions/expression.hpp"

namespace faro::detail {

/// Computes some expressions for batch after batch, a column at a time. For one task.
///
/// What it computes lies in its arena. To bound that, it cuts a batch into slices where the expressions are many, or
/// make text from long values.
class Evaluator {
 public:
  /// The batches that it is given have the columns `input`.
  Evaluator(TaskMemory& memory, const Exprs& input, Exprs expressions);

  /// Gives `sink` a column for each expression.
  void project(const Batch& batch, const BatchSink& sink);
  /// The rows for which every expression is true. Each is computed only where those before it are. The result lasts
  /// until the next call.
  [[nodiscard]] Rows select(const Batch& batch);

  /// The value of an expression that reads no column. Throws Error.
  [[nodiscard]] static Expr fold(const Expr& value);

 private:
  /// Some rows of the batch: those that are listed, or else all.
  struct Selection {
    const std::uint32_t* rows = nullptr;
    std::size_t size = 0;

    [[nodiscard]] std::uint32_t at(std::size_t index) const {
      return rows != nullptr ? rows[index] : static_cast<std::uint32_t>(index);
    }
  };

  Evaluator() = default;

  void for_each_slice(const Batch& batch, const std::function<void(Selection)>& visit);
  /// A value for each of the rows, in their order.
  [[nodiscard]] Column evaluate(const Expression& node, Selection rows);
  [[nodiscard]] Column evaluate_constant(const Expression& node, std::size_t rows);
  [[nodiscard]] Column evaluate_logic(const Expression& node, Selection rows);
  [[nodiscard]] Column evaluate_choice(const Expression& node, Selection rows);
  /// `places` are indices into `rows`.
  [[nodiscard]] Selection narrow(Selection rows, Rows places);

  Arena arena_;
  ColumnSet input_;
  Exprs expressions_;
  std::size_t slice_rows_ = kBatchRows;
  /// The columns whose sizes decide how much the expressions make, and how much they make besides for each row.
  std::vector<std::size_t> measured_columns_;
  std::size_t constant_bytes_ = 0;
  const Batch* batch_ = nullptr;
  std::vector<std::size_t> sizes_;
  std::vector<std::uint32_t> selected_;
};

}  // namespace faro::detail
