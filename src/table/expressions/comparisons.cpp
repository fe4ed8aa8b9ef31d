// Values compare as they sort: text by its bytes, and NaN above all other numbers and equal to itself.
#include <cmath>

#include "base/hashing.hpp"
#include "base/same_text.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

/// A shorter list is quicker as comparisons.
constexpr std::size_t kLeastHashedList = 5;

struct Equal {
  template <class Slot>
  bool operator()(Slot left, Slot right) const {
    if constexpr (std::is_same_v<Slot, double>) {
      if (std::isnan(left) && std::isnan(right)) return true;
    }
    return left == right;
  }

  bool operator()(std::string_view left, std::string_view right) const { return same_text(left, right); }
};

struct Less {
  template <class Slot>
  bool operator()(Slot left, Slot right) const {
    if constexpr (std::is_same_v<Slot, double>) return !(left >= right) && !std::isnan(left);
    return left < right;
  }
};

/// Nested values and intervals are compared through a stand-in whose slots are in their order.
Column comparable(const Column& column, Arena& arena) {
  if (column.type->is_nested()) return key_column(column, kKeyCell, arena);
  if (column.type->id != TypeId::kInterval) return column;
  const Column lengths = Column::make(kBigintType, column.size, arena);
  for (std::size_t row = 0; row < column.size; ++row)
    lengths.as<std::int64_t>()[row] = static_cast<std::int64_t>(column.as<Int128>()[row] >> 64);
  return lengths;
}

/// Fills `out` for every row, whether it is null or not.
template <class Compare>
void compare_slots(const Column& first, const Column& second, bool negates, std::uint8_t* out, Arena& arena) {
  const Column left = comparable(first, arena);
  const Column right = comparable(second, arena);
  visit_slots(left.type->physical(), [&]<class Slot>(Slot) {
    if constexpr (!std::is_same_v<Slot, ListSlot>) {
      std::transform(left.as<Slot>(), left.as<Slot>() + left.size, right.as<Slot>(), out,
                     [negates](Slot one, Slot other) { return Compare()(one, other) != negates; });
    }
  });
}

void clear_null_slots(const Column& result) {
  for (std::size_t row = 0; result.validity != nullptr && row < result.size; ++row)
    result.as<std::uint8_t>()[row] &= static_cast<std::uint8_t>(result.is_valid(row));
}

template <class Compare, bool Swaps, bool Negates>
Expr bind_comparison(Invocation& call) {
  unify(call.arguments, call.name);
  return call.finish(kBooleanType, [](const Call& rows) {
    const Column result = strict_result(rows);
    compare_slots<Compare>(rows.arguments[Swaps ? 1 : 0], rows.arguments[Swaps ? 0 : 1], Negates,
                           result.as<std::uint8_t>(), rows.arena);
    clear_null_slots(result);
    return result;
  });
}

Expr bind_not_distinct(Invocation& call) {
  unify(call.arguments, call.name);
  return call.finish(kBooleanType, [](const Call& rows) {
    const Column result = Column::make(rows.type, rows.rows, rows.arena);
    compare_slots<Equal>(rows.arguments[0], rows.arguments[1], false, result.as<std::uint8_t>(), rows.arena);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      if (rows.arguments[0].is_valid(row) != rows.arguments[1].is_valid(row)) result.as<std::uint8_t>()[row] = 0;
    }
    return result;
  });
}

template <bool Negates>
Expr bind_null_test(Invocation& call) {
  return call.finish(kBooleanType, [](const Call& rows) {
    const Column result = Column::make(rows.type, rows.rows, rows.arena);
    for (std::size_t row = 0; row < rows.rows; ++row)
      result.as<std::uint8_t>()[row] = rows.arguments[0].is_valid(row) == Negates;
    return result;
  });
}

/// GREATEST and LEAST, which leave nulls out.
template <bool Greatest>
Expr bind_extreme(Invocation& call) {
  return call.finish(unify(call.arguments, call.name), [](const Call& rows) {
    Column best = rows.arguments.front();
    auto* const beats = rows.arena.allocate<std::uint8_t>(rows.rows);
    auto* const sources = rows.arena.allocate<std::uint32_t>(rows.rows);
    for (const Column& other : rows.arguments.subspan(1)) {
      compare_slots<Less>(Greatest ? best : other, Greatest ? other : best, false, beats, rows.arena);
      for (std::size_t row = 0; row < rows.rows; ++row) {
        const bool wins = other.is_valid(row) && (beats[row] != 0 || !best.is_valid(row));
        sources[row] = static_cast<std::uint32_t>(row + (wins ? rows.rows : 0));
      }
      best = take(concatenate(std::array{best, other}, rows.arena), {sources, rows.rows}, rows.arena);
    }
    return best;
  });
}

Expr bind_not(Invocation& call) {
  call.arguments[0] = as_condition(call.arguments[0], call.name);
  return call.plain<std::uint8_t, std::uint8_t>([](std::uint8_t value) { return value ^ 1; });
}

struct HashOfView {
  using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
  std::size_t operator()(std::string_view key) const { return partition_hash(key); }
};

/// `list` is constants of the value's type, none of them null.
Expr is_in_set(const Expr& value, const Exprs& list) {
  auto keys = std::make_shared<std::unordered_set<std::string, HashOfView, std::equal_to<>>>();
  for (const Expr& constant : list) {
    Arena arena;
    keys->emplace(cell_at(column_of(*constant, arena), 0, kKeyCell, arena));
  }
  return Invocation{"IN", {value}, '(' + describe(list) + ')'}.finish(kBooleanType, [keys](const Call& rows) {
    const Column result = strict_result(rows);
    const Column cells = key_column(rows.arguments[0], kKeyCell, rows.arena);
    for (std::size_t row = 0; row < rows.rows; ++row)
      result.as<std::uint8_t>()[row] = keys->contains(cells.as<std::string_view>()[row]);
    return result;
  });
}

}  // namespace

Expr is_in(const Expr& value, const Exprs& list) {
  Exprs all = Exprs{value} + list;
  unify(all, "IN");
  Exprs constants;
  Exprs choices;
  for (const Expr& item : std::span(all).subspan(1)) {
    if (item->is_constant() && !item->is_null() && list.size() >= kLeastHashedList) {
      constants.push_back(item);
    } else {
      choices.push_back(call("=", {all.front(), item}));
    }
  }
  if (!constants.empty()) choices.insert(choices.begin(), is_in_set(all.front(), constants));
  return any_of(choices);
}

ScalarFunctions comparison_functions() {
  constexpr std::size_t kAny = ScalarFunction::kAnyNumber;
  return {
      {"=", 2, 2, bind_comparison<Equal, false, false>},
      {"<>", 2, 2, bind_comparison<Equal, false, true>},
      {"<", 2, 2, bind_comparison<Less, false, false>},
      {">", 2, 2, bind_comparison<Less, true, false>},
      {"<=", 2, 2, bind_comparison<Less, true, true>},
      {">=", 2, 2, bind_comparison<Less, false, true>},
      {"IS NOT DISTINCT FROM", 2, 2, bind_not_distinct},
      {"IS NULL", 1, 1, bind_null_test<false>},
      {"IS NOT NULL", 1, 1, bind_null_test<true>},
      {"NOT", 1, 1, bind_not},
      {"greatest", 1, kAny, bind_extreme<true>},
      {"least", 1, kAny, bind_extreme<false>},
      {"ifnull", 2, 2, [](Invocation& given) { return coalesce(given.arguments); }},
      {"if", 3, 3, [](Invocation& given) { return case_of(given.arguments); }},
      {"nullif", 2, 2,
       [](Invocation& given) {
         return case_of({call("=", given.arguments), null_constant(), given.arguments[0]});
       }},
  };
}

}  // namespace faro::detail
