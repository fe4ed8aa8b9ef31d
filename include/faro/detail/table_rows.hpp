// Rows on their way between a Table and a Dataset of tuples.
#pragma once

#include <limits>
#include <span>
#include <variant>

#include "faro/detail/producer.hpp"

namespace faro::detail {

struct TableAccess;
struct TableState;

using Cell = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string_view>;
using CellRow = std::span<const Cell>;

struct CellKind {
  /// The name of its SQL type.
  const char* type;
  bool is_optional = false;
};

template <class T>
constexpr CellKind cell_kind() {
  if constexpr (Optional<T>) {
    return {cell_kind<typename T::value_type>().type, true};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {"boolean"};
  } else if constexpr (std::is_integral_v<T>) {
    constexpr std::array kNames = {"tinyint",  "smallint",  "integer",  "bigint",
                                   "utinyint", "usmallint", "uinteger", "ubigint"};
    return {kNames[static_cast<std::size_t>(std::countr_zero(sizeof(T))) + (std::is_signed_v<T> ? 0 : 4)]};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {sizeof(T) == sizeof(float) ? "float" : "double"};
  } else {
    static_assert(std::is_same_v<T, std::string>,
                  "a row of a table is a tuple of bools, numbers, std::strings, and optionals of those");
    return {"text"};
  }
}

/// Which of a Cell's choices holds a T.
template <class T>
using CellChoice = std::conditional_t<
    std::is_same_v<T, bool> || std::is_same_v<T, std::string>,
    std::conditional_t<std::is_same_v<T, bool>, bool, std::string_view>,
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<std::is_unsigned_v<T> && sizeof(T) == 8, std::uint64_t, std::int64_t>>>;

template <class T>
Cell to_cell(const T& value) {
  if constexpr (Optional<T>) {
    return value ? to_cell(*value) : Cell();
  } else {
    return static_cast<CellChoice<T>>(value);
  }
}

template <class T>
void from_cell(const Cell& cell, T& value) {
  if constexpr (!Optional<T>) {
    value = static_cast<T>(std::get<CellChoice<T>>(cell));
  } else if (cell.index() == 0) {
    value.reset();
  } else {
    from_cell(cell, value.emplace());
  }
}

template <class Row>
std::vector<CellKind> cell_kinds() {
  return std::apply([]<class... T>(const T&...) { return std::vector<CellKind>{cell_kind<T>()...}; }, Row{});
}

template <class Row>
ProducerPtr<CellRow> to_cells(const ProducerPtr<Row>& rows) {
  return narrow<CellRow>(rows, {}, [](const Producer<Row>& parent, Task& task, int partition, Sink<CellRow> sink) {
    parent.compute(task, partition, [&](const Row& row) {
      sink(std::apply([](const auto&... values) { return std::array<Cell, sizeof...(values)>{to_cell(values)...}; },
                      row));
    });
  });
}

template <class Row>
ProducerPtr<Row> from_cells(ProducerPtr<CellRow> cells) {
  return narrow<Row>(
      std::move(cells), {}, [](const Producer<CellRow>& parent, Task& task, int partition, Sink<Row> sink) {
        Row row{};
        parent.compute(task, partition, [&](const CellRow& given) {
          std::apply([cell = given.begin()](auto&... values) mutable { (from_cell(*cell++, values), ...); }, row);
          sink(row);
        });
      });
}

[[nodiscard]] std::shared_ptr<const TableState> table_of_cells(std::shared_ptr<Engine> engine,
                                                               ProducerPtr<CellRow> rows,
                                                               const std::vector<CellKind>& kinds,
                                                               const std::vector<std::string>& names);
[[nodiscard]] std::pair<std::shared_ptr<Engine>, ProducerPtr<CellRow>> cells_of_table(
    const TableState& table, const std::vector<CellKind>& kinds);

}  // namespace faro::detail
