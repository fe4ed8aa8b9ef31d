#include "table/corpus/positions.hpp"

#include "table/operators/stored_rows.hpp"

namespace faro::detail {
namespace {

class PositionOperator final : public Operator {
 public:
  explicit PositionOperator(OperatorPtr input) : Operator({input}, {}), input_(std::move(input)) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    Arena arena(task.context.memory);
    std::int64_t next = std::int64_t{partition} << kRowNumberBits;
    input_->compute(task, partition, [&](const Batch& batch) {
      arena.reset();
      const Column positions = Column::make(kBigintType, batch.rows, arena);
      std::generate_n(positions.as<std::int64_t>(), batch.rows, [&] { return next++; });
      sink(side_by_side(batch, {{&positions, 1}, batch.rows}, arena));
    });
  }

  [[nodiscard]] std::string pipeline() const override { return input_->pipeline(); }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override { return input_->prepare(engine); }

  const OperatorPtr input_;
};

bool is_only_scan(const PlanNode& plan) {
  const bool is_narrow = plan.as<step::Filter>() != nullptr || plan.as<step::Project>() != nullptr;
  const auto* const scan = plan.as<step::Scan>();
  return scan != nullptr ? scan->source->is_repeatable() : is_narrow && is_only_scan(*plan.input());
}

}  // namespace

Plan with_positions(const Plan& rows) {
  const Plan ordered = rows->is_ordered ? rows : make_plan(step::Sort{ascending(rows->columns)}, {rows});
  const auto make = [shared = std::make_shared<OperatorPtr>()](const std::vector<Plan>& inputs) {
    if (!*shared) *shared = std::make_shared<PositionOperator>(make_operator(inputs.front()));
    return *shared;
  };
  return make_extension({"Find positions", rows->columns + Exprs{new_column("position", kBigintType)}, make, true},
                        {is_only_scan(*ordered) ? ordered : make_stored(ordered)});
}

}  // namespace faro::detail
