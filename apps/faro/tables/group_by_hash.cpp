#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "tables/grouping.hpp"

namespace faro::tool {
namespace {

using KeyedCells = std::pair<std::string, std::string>;
using PlanPtr = std::shared_ptr<const GroupPlan>;

constexpr std::size_t kLargestState = 512;

template <std::size_t Size>
struct State {
  std::array<char, Size> bytes{};
};

void write_group(const GroupPlan& plan, std::string_view key, const char* state, LineSink sink) {
  Line line(plan.style, sink);
  plan.write_key(key, line);
  for (const GroupPlan::Column& column : plan.columns) {
    line.add(column.lead);
    plan.write_folded(column, state, line);
  }
  plan.end_line(line);
}

/// Only a combiner whose size is part of its type is updated in place, so this takes the least of a few that fits.
template <std::size_t Size, std::size_t... Larger>
Lines combine(const Dataset<KeyedCells>& cells, const PlanPtr& plan) {
  if constexpr (sizeof...(Larger) != 0) {
    if (plan->folds.state_size() > Size) return combine<Larger...>(cells, plan);
  }
  using Group = std::pair<std::string, State<Size>>;
  const auto fold = [plan](State<Size>& state, std::string_view more) { plan->folds.fold(state.bytes.data(), more); };
  const auto create = [fold](std::string_view first) {
    State<Size> state;
    fold(state, first);
    return state;
  };
  const auto merge = [plan](State<Size>& state, const State<Size>& other) {
    plan->folds.merge(state.bytes.data(), other.bytes.data());
  };
  const auto write = [plan](const Group& group, LineSink sink) {
    write_group(*plan, group.first, group.second.bytes.data(), sink);
  };
  return lines_of(cells.combine_by_key(create, fold, merge), plan->style, write);
}

}  // namespace

bool can_group_by_hash(const GroupPlan& plan) {
  return plan.folds.state_size() <= kLargestState &&
         std::ranges::none_of(plan.columns, &GroupPlan::Column::reads_values);
}

Lines group_by_hash(const Dataset<Record>& records, const PlanPtr& plan, BadRecords bad_records) {
  const auto read = [plan, bad_records](const Record& record, Emit<KeyedCells>& emit) {
    Buffer room;
    Buffer cells;
    std::string_view key;
    const bool is_good = bad_records.accepts(record, [&] {
      key = plan->key.of(record, room);
      plan->folds.append_cells(record, cells);
    });
    if (is_good) emit(key, view_of(cells));
  };
  return combine<8, 64, 128, kLargestState>(records.flat_map<KeyedCells>(read), plan);
}

}  // namespace faro::tool
