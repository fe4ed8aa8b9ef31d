#include "jobs/table_jobs.hpp"

#include <deque>

#include "jobs/typed_plans.hpp"
#include "table/expressions/functions.hpp"
#include "table/plan/placement.hpp"

namespace faro::detail {
namespace {

TableInput filtered_table(const TableJobSource& source, const JobOptions& options) {
  TableInput input(source);
  TableInput::filter({&input}, options);
  return input;
}

}  // namespace

void run_sort(const TableJobSource& source, const TableOrder& order, const JobOptions& options) {
  const TableInput input = filtered_table(source, options);
  input.write_columns(input.table().on(make_plan(sort_step_for(input, order), {input.plan()})), options);
}

void run_shuffle(const TableJobSource& source, std::optional<std::uint64_t> seed, const JobOptions& options) {
  const TableInput input = filtered_table(source, options);
  const Plan rows = make_shuffled(input.plan(), input.stable_position(), seed ? *seed : new_seed(input.engine()));
  input.write_columns(input.table().on(rows), options);
}

void run_partition(const TableJobSource& source, const std::optional<std::string>& key, const TableOrder& order,
                   const JobOptions& options) {
  const TableInput input = filtered_table(source, options);
  const Expr bytes = key ? cast(cast(call("hash", values_of(input.columns(*key))), kTextType), kBytesType) : nullptr;
  // A limit would undo the parts, so it chooses the rows first.
  JobOptions unlimited = options;
  unlimited.limit.reset();
  const Plan rows =
      make_partitioned(limited(input.plan(), options), bytes, options.write.parts, sort_step_for(input, order).keys);
  input.write_columns(input.table().on(rows), unlimited);
}

void run_distinct(const TableJobSource& source, const std::optional<std::string>& key, const std::string& keep_by,
                  const DistinctRule& rule, const JobOptions& options) {
  const TableInput input = filtered_table(source, options);
  const Exprs keys = values_of(key ? input.columns(*key) : input.shown_columns());
  Exprs are_null;
  for (const Expr& value : keys) are_null.push_back(call("IS NULL", {value}));
  const Plan chosen =
      choose_copies(input.plan(), keys, rule.missing_keys_are_unequal ? all_of(are_null) : nullptr,
                    keep_by.empty() ? nullptr : input.column(keep_by).column, input.position(), rule.keep);
  const Plan rows = input.pick(chosen, chosen->columns.end()[-2]);
  Relation result = input.table().on(rule.is_sorted ? sorted_by_columns(rows, keys) : rows);
  if (rule.counts) result.columns.insert(result.columns.begin(), {"count", chosen->columns.back()});
  input.write_columns(result, options);
}

void run_group(const TableJobSource& source, const std::optional<std::string>& key,
               const std::vector<GroupAggregate>& aggregates, bool is_sorted, const JobOptions& options) {
  const TableInput input = filtered_table(source, options);
  std::vector<TypedAggregate> typed;
  for (const auto& [column, fields] : aggregates) {
    for (const NamedColumn& value : fields ? input.columns(*fields) : std::vector<NamedColumn>(1))
      typed.push_back({column, value});
  }
  const std::vector<NamedColumn> keys = key ? input.columns(*key) : std::vector<NamedColumn>();
  input.write_columns(group_columns(input.table(), keys, typed, is_sorted), options);
}

void run_join(const std::vector<TableJoinInput>& inputs, const JoinRule& rule, const JobOptions& options) {
  std::deque<TableInput> tables;
  std::vector<TableInput*> all;
  std::vector<TypedJoinInput> sides;
  for (const TableJoinInput& given : inputs) {
    all.push_back(&tables.emplace_back(given.source));
    sides.push_back({tables.back(), tables.back().columns(given.key), given.keeps_unmatched});
  }
  TableInput::filter(all, options);
  tables.front().write_columns(join_columns(sides, rule), options);
}

}  // namespace faro::detail
