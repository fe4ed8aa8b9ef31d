#include "table/aggregates/window_function.hpp"

#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

using WindowKind = WindowCall::Kind;

void require_arguments(const AggregateRequest& request, std::size_t least, std::size_t most) {
  if (request.arguments.size() < least || request.arguments.size() > most)
    fail(kBadUsage, "{} takes {}, and is given {}", request.name, counted(most, "argument"), request.arguments.size());
  if (request.is_distinct || request.filter || !request.order.empty())
    fail(kBadUsage, "{} is no aggregate, so it takes no DISTINCT, FILTER or ORDER BY", request.name);
}

std::int64_t number_argument(const AggregateRequest& request, std::size_t argument, std::int64_t least) {
  const std::optional<std::int64_t> number = integer_of(request.arguments[argument]);
  if (!number || *number < least)
    fail(kBadUsage, "{} needs a constant whole number{}", request.name, least > 0 ? " above zero" : "");
  return std::min(*number, Frame::kUnbounded);
}

/// lag and lead are the one row of a frame that lies beside the current row.
WindowCall bind_neighbour(const AggregateRequest& request) {
  require_arguments(request, 1, 3);
  const std::int64_t distance = request.arguments.size() > 1 ? number_argument(request, 1, -Frame::kUnbounded) : 1;
  const std::int64_t offset = request.name == "lag" ? -distance : distance;
  Exprs values = {request.arguments[0], request.arguments.size() == 3 ? request.arguments[2] : null_constant()};
  const DataType type = unify(values, request.name);
  return {WindowKind::kValue, new_column(request.describe(), type), {offset, offset, false}, values[0], values[1]};
}

WindowCall bind_frame_value(const AggregateRequest& request, const Frame& frame) {
  const std::size_t count = request.name == "nth_value" ? 2 : 1;
  require_arguments(request, count, count);
  const Expr& value = request.arguments[0];
  const std::int64_t number = count == 2                         ? number_argument(request, 1, 1) - 1
                              : request.name.starts_with("last") ? -1
                                                                 : 0;
  return {WindowKind::kValue,
          new_column(request.describe(), value->type),
          frame,
          value,
          null_constant(value->type),
          number};
}

WindowCall bind_frame_aggregate(const AggregateRequest& request, const Frame& frame) {
  const AggregateCall call = bind_aggregate(request);
  if (request.name == "min" || request.name == "max") {
    const Expr argument = call.filter ? case_of({call.filter, call.argument, null_constant()}) : call.argument;
    return {request.name == "min" ? WindowKind::kMin : WindowKind::kMax, call.result, frame, argument};
  }
  if (!call.fold) {
    fail(kBadUsage, "{} can be computed only over a whole partition: leave out the window's ORDER BY and its frame",
         request.describe());
  }
  return {
      .kind = WindowKind::kFold, .result = call.result, .frame = frame, .argument = call.argument, .fold = call.fold};
}

}  // namespace

Exprs WindowCall::inputs() const {
  Exprs all = {argument, fallback};
  std::erase(all, nullptr);
  return all;
}

const std::vector<std::string>& window_function_names() {
  // The first are in the order of WindowCall::Kind.
  static const std::vector<std::string> names = {"row_number",  "rank",       "dense_rank", "percent_rank",
                                                 "cume_dist",   "ntile",      "lag",        "lead",
                                                 "first_value", "last_value", "nth_value"};
  return names;
}

WindowCall bind_window_function(const AggregateRequest& request, const Frame& frame) {
  const std::string& name = request.name;
  if (name == "lag" || name == "lead") return bind_neighbour(request);
  if (name.ends_with("_value") && name != "any_value") return bind_frame_value(request, frame);
  if (is_aggregate_function(name)) return bind_frame_aggregate(request, frame);

  const auto kind =
      static_cast<WindowKind>(std::ranges::find(window_function_names(), name) - window_function_names().begin());
  const std::size_t count = kind == WindowKind::kNtile ? 1 : 0;
  require_arguments(request, count, count);
  const bool is_fraction = kind == WindowKind::kPercentRank || kind == WindowKind::kCumeDist;
  return {.kind = kind,
          .result = new_column(fmt::format("{}({})", name, describe(request.arguments)),
                               is_fraction ? kDoubleType : kBigintType),
          .number = count != 0 ? number_argument(request, 0, 1) : 0};
}

}  // namespace faro::detail
