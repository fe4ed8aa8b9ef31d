#pragma once

#include "columns/row_codec.hpp"
#include "table/aggregates/aggregate_function.hpp"

namespace faro::detail {

/// Lets the shuffle combine with some folds. A combiner is their states in turn, and a value their arguments' cells.
class FoldAggregator final : public Aggregator {
 public:
  /// With a `group`, keys go on past its hashed fields, and a value may be empty. That updates only the first fold,
  /// which must be one that has no argument.
  explicit FoldAggregator(std::optional<RowLayout> group) : group_(std::move(group)) {}

  /// Returns the offset of its state. It is not for once tasks share this.
  std::size_t add(FoldPtr fold);

  [[nodiscard]] std::size_t combiner_size() const override { return size_; }
  void create_combiner(char* combiner, std::string_view value) const override;
  [[nodiscard]] bool starts_from_zero() const override { return true; }
  void merge_value(char* combiner, std::string_view value) const override;
  void merge_combiners(char* combiner, const char* other) const override;
  void merge_all(std::span<const Match> matches) const override;
  void restore_routes(RecordBatch batch) const override;

 private:
  struct Part {
    FoldPtr fold;
    std::size_t offset;
  };

  const std::optional<RowLayout> group_;
  std::vector<Part> parts_;
  std::size_t size_ = 0;
};

}  // namespace faro::detail
