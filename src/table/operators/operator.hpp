// Operators run a plan. Each is a node of the same graph that datasets make, so its stages are scheduled, retried,
// checkpointed and reported as theirs are.
#pragma once

#include "dataset/pipeline.hpp"
#include "faro/detail/graph.hpp"
#include "scheduler/stage.hpp"
#include "table/plan/plan.hpp"

namespace faro::detail {

using OperatorPtr = std::shared_ptr<Operator>;

/// Pushes the batches of a partition into a sink, so the operators between two shuffles run as one pass.
class Operator : public Node, public Pipeline {
 public:
  Operator(std::vector<NodePtr> parents, Traits traits) : Node(std::move(parents), traits) {}

  /// On a task thread, after prepare().
  virtual void compute(Task& task, int partition, const BatchSink& sink) const = 0;
};

/// The operator of one step of a plan. Its batches have the plan's columns.
class StepOperator : public Operator {
 public:
  /// With `can_probe`, a sample of the rows of its one input gives a fair sample of its own.
  StepOperator(Plan plan, std::vector<OperatorPtr> inputs, bool can_probe = false);

 protected:
  [[nodiscard]] const PlanNode& plan() const { return *plan_; }
  [[nodiscard]] const OperatorPtr& input(std::size_t index = 0) const { return inputs_[index]; }
  [[nodiscard]] const Exprs& input_columns(std::size_t index = 0) const { return plan_->inputs[index]->columns; }

 private:
  const Plan plan_;
  const std::vector<OperatorPtr> inputs_;
};

/// It has the partitions of its input.
class NarrowOperator : public StepOperator {
 public:
  /// `name` may be empty.
  NarrowOperator(Plan plan, OperatorPtr input, std::string_view name)
      : StepOperator(std::move(plan), {std::move(input)}, true), name_(name) {}

  [[nodiscard]] std::string pipeline() const override {
    return input()->pipeline() + (name_.empty() ? "" : " > " + name_);
  }

  void release_before(int end) override { input()->release_before(end); }

 private:
  Layout materialize(Engine& engine, int multiple) override { return input()->prepare(engine, multiple); }

  const std::string name_;
};

/// `plan` has been optimized. It runs nothing.
[[nodiscard]] OperatorPtr make_operator(const Plan& plan);

// One for each kind of step.
[[nodiscard]] OperatorPtr make_scan_operator(const Plan& plan);
[[nodiscard]] OperatorPtr make_extension_operator(const Plan& plan);
[[nodiscard]] OperatorPtr make_values_operator(const Plan& plan);
[[nodiscard]] OperatorPtr make_filter_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_project_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_unnest_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_aggregate_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_join_operator(const Plan& plan, std::vector<OperatorPtr> inputs);
[[nodiscard]] OperatorPtr make_sort_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_window_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_limit_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_union_operator(const Plan& plan, std::vector<OperatorPtr> inputs);
[[nodiscard]] OperatorPtr make_read_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_reread_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_pick_operator(const Plan& plan, std::vector<OperatorPtr> inputs);
[[nodiscard]] OperatorPtr make_number_operator(const Plan& plan, OperatorPtr input);
[[nodiscard]] OperatorPtr make_repartition_operator(const Plan& plan, OperatorPtr input);

/// Chooses some of a batch's columns. For one task.
class ColumnPicker {
 public:
  ColumnPicker(const Exprs& available, const Exprs& wanted);

  /// The result lasts until the next call.
  [[nodiscard]] Batch pick(const Batch& batch) {
    for (std::size_t column = 0; column < indices_.size(); ++column) picked_[column] = batch.columns[indices_[column]];
    return {picked_, batch.rows};
  }

 private:
  std::vector<std::size_t> indices_;
  std::vector<Column> picked_;
};

/// The columns of both, which have the same rows.
[[nodiscard]] Batch side_by_side(const Batch& left, const Batch& right, Arena& arena);

}  // namespace faro::detail
