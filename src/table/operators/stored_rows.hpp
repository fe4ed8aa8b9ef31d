#pragma once

#include "table/operators/row_exchange.hpp"

namespace faro::detail {

/// An operator's rows in a cache, which any rank can read, and which knows each row's number.
class StoredRows final : public Operator {
 public:
  StoredRows(const OperatorPtr& input, Exprs columns);

  void compute(Task& task, int partition, const BatchSink& sink) const override;
  [[nodiscard]] std::string pipeline() const override { return "spool"; }

  // After prepare().
  [[nodiscard]] std::uint64_t count() const { return layout().records; }
  /// The number of a partition's first row. After the last partition, it is count().
  [[nodiscard]] std::uint64_t first_number(int partition) const;
  /// Gives the rows whose numbers are from `first` up to `end`. None lies before `partition`.
  void read(Task& task, int partition, std::uint64_t first, std::uint64_t end, const BatchSink& sink) const;

 private:
  Layout materialize(Engine& engine, int multiple) override;

  const OperatorPtr input_;
  const Exprs columns_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
  ExchangePtr cache_;
};

/// The same rows and columns. The first action that needs them stores them, for every use of the result.
[[nodiscard]] Plan make_stored(const Plan& rows);

}  // namespace faro::detail
