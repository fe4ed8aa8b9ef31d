#include "table/plan/placement.hpp"

#include "base/hashing.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {

Plan make_shuffled(const Plan& rows, const Expr& position, std::uint64_t seed) {
  // The mix is a bijection, so there are no ties.
  Expression key = *Invocation{"mix", {position}, std::to_string(seed)}.each_row<std::string_view, std::int64_t>(
      kBytesType, [seed](std::int64_t number, Arena& arena) {
        char* const bytes = arena.allocate<char>(sizeof seed);
        store(bytes, swap_bytes(mix(seed, static_cast<std::uint64_t>(number))));
        return std::string_view(bytes, sizeof seed);
      });
  key.is_raw = true;
  return make_plan(step::Sort{.keys = {{make_expression(std::move(key))}}, .has_random_keys = true}, {rows});
}

Plan make_partitioned(const Plan& rows, const Expr& key, int parts, SortKeys order) {
  if (parts == 0) return order.empty() ? rows : make_plan(step::Sort{std::move(order)}, {rows});
  if (!key) {
    const Expr number = new_column("number", kBigintType);
    return make_plan(step::Repartition{call("%", {number, integer_constant(parts)}), parts, std::move(order)},
                     {make_plan(step::Number{{number}}, {rows})});
  }
  const Expr part = Invocation{"part_of", {key}}.each_row<std::int64_t, std::string_view>(
      kBigintType, [parts](std::string_view bytes) { return scale_hash(partition_hash(bytes), parts); });
  return make_plan(step::Repartition{part, parts, std::move(order)}, {rows});
}

}  // namespace faro::detail
