// What the scalar functions are built from.
#pragma once

#include <optional>
#include <tuple>

#include "base/errors.hpp"
#include "table/expressions/cast.hpp"
#include "table/expressions/expression.hpp"

namespace faro::detail {

/// A column for a call's result, in which a row is null if any argument is. Its slots are yet to be filled.
[[nodiscard]] Column strict_result(const Call& call);

/// Throws Error for a row that a function cannot compute, and shows its arguments.
[[noreturn]] void refuse_row(const Call& call, std::size_t row, std::string_view function, std::string_view fault);

/// Thrown by a function of one row. Its kernel adds the name and the arguments.
struct RowFault {
  const char* fault;
};

template <class Out, class... In, class Function, std::size_t... Index>
Column map_rows(const Call& call, std::string_view name, const Function& function, std::index_sequence<Index...>) {
  Column result = strict_result(call);
  Out* const out = result.as<Out>();
  const std::tuple<const In*...> in(call.arguments[Index].template as<In>()...);
  const auto compute = [&](std::size_t row) {
    if constexpr (std::is_invocable_v<Function, In..., Arena&>) {
      return function(std::get<Index>(in)[row]..., call.arena);
    } else {
      return function(std::get<Index>(in)[row]...);
    }
  };
  std::size_t row = 0;
  try {
    for (const std::size_t rows = call.rows; row < rows; ++row) {
      if (!result.is_valid(row)) {
        out[row] = {};
      } else if constexpr (kIsInstance<decltype(compute(row)), std::optional>) {
        const auto value = compute(row);
        out[row] = value.value_or(Out{});
        if (!value) result.set_null(row, call.arena);
      } else {
        out[row] = static_cast<Out>(compute(row));
      }
    }
  } catch (const RowFault& error) {
    refuse_row(call, row, name, error.fault);
  }
  return result;
}

/// A call that is being bound: its arguments' types are checked, and its kernel is chosen.
struct Invocation {
  std::string name;
  Exprs arguments;
  /// For Expression::detail.
  std::string detail = {};

  [[nodiscard]] const DataType& type(std::size_t argument) const { return arguments[argument]->type; }
  /// Casts an argument as far as that loses nothing. Otherwise it throws Error.
  void expect(std::size_t argument, const DataType& type);
  /// Gives an optional argument its default.
  void supply(std::size_t argument, Expr value) {
    if (arguments.size() == argument) arguments.push_back(std::move(value));
  }
  /// Takes the last argument, which must be constant text, out of the list and into the detail.
  [[nodiscard]] std::string take_constant_text(std::string_view what);
  [[noreturn]] void refuse_types() const;

  [[nodiscard]] Expr finish(DataType type, Kernel kernel);

  /// A function of one row, whose arguments have the slots `In`. It may take an Arena after them, return an optional,
  /// and throw RowFault. A null argument makes the result null.
  template <class Out, class... In, class Function>
  [[nodiscard]] Expr each_row(const DataType& type, Function function) {
    return finish(type, [function, name = name](const Call& call) {
      return map_rows<Out, In...>(call, name, function, std::index_sequence_for<In...>());
    });
  }

  /// The same, where each slot stands for its usual type: boolean, bigint, double or text.
  template <class Out, class... In, class Function>
  [[nodiscard]] Expr plain(Function function) {
    std::size_t argument = 0;
    (expect(argument++, usual_type(In{})), ...);
    return each_row<Out, In...>(usual_type(Out{}), std::move(function));
  }

 private:
  static const DataType& usual_type(std::uint8_t) { return kBooleanType; }
  static const DataType& usual_type(std::int64_t) { return kBigintType; }
  static const DataType& usual_type(double) { return kDoubleType; }
  static const DataType& usual_type(std::string_view) { return kTextType; }
};

struct ScalarFunction {
  static constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();

  /// Its name, and after spaces any others that it has.
  std::string_view names;
  std::size_t least_arguments;
  std::size_t most_arguments;
  Expr (*bind)(Invocation&);
};

using ScalarFunctions = std::vector<ScalarFunction>;

[[nodiscard]] ScalarFunctions arithmetic_functions();
[[nodiscard]] ScalarFunctions comparison_functions();
[[nodiscard]] ScalarFunctions math_functions();
[[nodiscard]] ScalarFunctions nested_functions();
[[nodiscard]] ScalarFunctions pattern_functions();
[[nodiscard]] ScalarFunctions text_functions();
[[nodiscard]] ScalarFunctions time_functions();

/// For `+`, `-`, `*` and `/` with a date, a time or an interval.
[[nodiscard]] Expr bind_time_arithmetic(Invocation& call);

/// Makes a list of text for each row of a call's result, from `split(row, add)`, which is called twice for each.
using AddText = std::function<void(std::string_view)>;
[[nodiscard]] Column text_lists(const Call& call, const std::function<void(std::size_t, const AddText&)>& split);

}  // namespace faro::detail
