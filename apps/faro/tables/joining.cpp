#include "tables/joining.hpp"

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace faro::tool {
namespace {

using KeyedText = std::pair<std::string, std::string>;
using JoinPlanPtr = std::shared_ptr<const JoinPlan>;

template <class Side>
using Row = std::pair<std::string, std::pair<Side, Side>>;

enum class Payload { kNothing, kRest, kRecord };

Dataset<KeyedText> keyed(const JoinInputs& inputs, const JoinPlanPtr& plan, std::size_t index, Payload payload) {
  const JoinSide& side = plan->sides.at(index);
  return inputs.at(index).flat_map<KeyedText>(
      [plan, &side, payload, is_kept = plan->keeps_unmatched.at(index)](const Record& record, Emit<KeyedText>& emit) {
        Buffer key_room;
        Buffer rest_room;
        std::string_view key;
        std::string_view text = payload == Payload::kRecord ? record.bytes() : "";
        const bool is_good = plan->bad_records.accepts(record, [&] {
          key = side.key().of(record, key_room);
          if (payload == Payload::kRest) text = side.rest_of(record, rest_room);
        });
        if (is_good && (is_kept || !plan->matches_nothing(key))) emit(key, text);
      });
}

/// A side that has no record is null.
void write_pair(const JoinPlan& plan, std::string_view key, const std::string* left, const std::string* right,
                LineSink sink) {
  const TableKey& table_key = plan.sides[0].key();
  Line line(plan.style, sink);
  line.place_at(table_key, key);
  const auto add_side = [&](std::size_t index, const std::string* rest) {
    rest != nullptr ? line.add(*rest) : plan.sides[index].write_missing_rest(line);
  };
  if (plan.style.is_json()) {
    line.add(R"({"left":)");
    add_side(0, left);
    line.add(R"(,"right":)");
    add_side(1, right);
    line.add('}');
    return line.end();
  }
  bool is_first = true;
  table_key.for_each_value(key, [&](std::string_view value) {
    if (!std::exchange(is_first, false)) line.add(plan.style.format.separator);
    line.add_field(value.empty() ? plan.fill : value);
  });
  add_side(0, left);
  add_side(1, right);
  line.end();
}

void write_records(const JoinPlan& plan, std::string_view key, Values<std::string>& records, LineSink sink) {
  for (const std::string& record : records) {
    Line line(plan.style, sink);
    line.place_at(plan.sides[0].key(), key);
    line.add(record);
    line.end();
  }
}

}  // namespace

Lines joined_lines(const JoinInputs& inputs, const JoinPlanPtr& plan) {
  const Dataset<KeyedText> lefts = keyed(inputs, plan, 0, Payload::kRest);
  const Dataset<KeyedText> rights = keyed(inputs, plan, 1, Payload::kRest);
  const auto is_missing = [plan](std::string_view key) { return plan->matches_nothing(key); };
  // An inner join may divide a key among tasks, so only a full one has a fixed order within the key.
  if (!plan->keeps_unmatched[0] && !plan->keeps_unmatched[1] && !plan->style.is_sorted) {
    return lines_of(lefts.join(rights, 0, is_missing), plan->style, [plan](const Row<std::string>& row, LineSink sink) {
      write_pair(*plan, row.first, &row.second.first, &row.second.second, sink);
    });
  }
  const auto write = [plan](const Row<std::optional<std::string>>& row, LineSink sink) {
    const auto& [left, right] = row.second;
    if ((!right && !plan->keeps_unmatched[0]) || (!left && !plan->keeps_unmatched[1])) return;
    write_pair(*plan, row.first, left ? &*left : nullptr, right ? &*right : nullptr, sink);
  };
  return lines_of(lefts.full_join(rights, 0, is_missing), plan->style, write);
}

Lines selected_lines(const JoinInputs& inputs, const JoinPlanPtr& plan) {
  const bool is_semi = !plan->keeps_unmatched[0] && !plan->keeps_unmatched[1];
  const auto side = [&](std::size_t index, bool is_written) {
    return keyed(inputs, plan, index, is_written ? Payload::kRecord : Payload::kNothing);
  };
  const auto write = [plan, is_semi](const std::string& key, Values<std::string>& lefts, Values<std::string>& rights,
                                     LineSink sink) {
    const bool matches = !lefts.empty() && !rights.empty() && !plan->matches_nothing(key);
    if (matches ? is_semi : plan->keeps_unmatched[0]) write_records(*plan, key, lefts, sink);
    if (!matches && plan->keeps_unmatched[1]) write_records(*plan, key, rights, sink);
  };
  const Dataset<KeyedText> lefts = side(0, is_semi || plan->keeps_unmatched[0]);
  return lines_of_groups(lefts.cogroup(side(1, plan->keeps_unmatched[1])), plan->style, write);
}

}  // namespace faro::tool
