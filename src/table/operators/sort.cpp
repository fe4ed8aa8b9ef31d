#include "table/operators/row_exchange.hpp"

namespace faro::detail {
namespace {

using Ties = step::Sort::Ties;

void drop_last_cr(RecordBatch records) {
  for (RecordView& record : records) record.key_size -= record.key().ends_with('\r') ? 1U : 0U;
}

class SortOperator final : public ShufflingOperator {
 public:
  SortOperator(const Plan& plan, OperatorPtr input)
      : ShufflingOperator(plan, std::move(input), plan->as<step::Sort>()->limit ? "top" : "sort"),
        sort_(*plan->as<step::Sort>()) {
    format_.add_keys(sort_.keys);
    format_.end_key();
    if (!sort_.keys.empty() && format_.layout.fields.back().is_raw && plan->columns == Exprs{sort_.keys.back().value}) {
      // The value is the end of the key, and is stored once.
      decoder_.emplace(format_.layout, std::vector{--format_.layout.first_value_field});
    } else {
      decoder_.emplace(format_.layout, format_.add_columns(plan->columns));
    }
    if (!plan->input()->is_ordered && sort_.ties == Ties::kStable) format_.order_ties();
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    DecodingSink rows(task.context.memory, *decoder_, sink);
    copy_records(*open(task, partition), rows);
  }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    // Equal keys can be split by their positions only if those are the same each time that a map task runs.
    const bool splits_ties = plan().input()->is_ordered && sort_.ties == Ties::kStable;
    ShuffleSpec spec{splits_ties ? Partitioning::kSplitRange : Partitioning::kWholeRange, 0, true,
                     sort_.ties == Ties::kFirstOnly};
    if (sort_.has_random_keys) spec.partitioning = Partitioning::kUniformRange;
    if (sort_.limit) spec = {Partitioning::kHashOfPrefix, 1, true};
    return shuffle(
        engine, multiple,
        rows_of(input(), input_columns(), format_, sort_.limit, sort_.ignores_last_cr ? drop_last_cr : nullptr), spec);
  }

  const step::Sort& sort_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
};

}  // namespace

OperatorPtr make_sort_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<SortOperator>(plan, std::move(input));
}

}  // namespace faro::detail
