#pragma once

#include "table/aggregates/aggregate_function.hpp"

namespace faro::detail {

using MakeCollector = std::function<std::unique_ptr<Collector>()>;

[[nodiscard]] MakeCollector first_collector(const DataType& type);
/// Only a double, a decimal or a timestamp can be interpolated.
[[nodiscard]] MakeCollector percentile_collector(const DataType& type, double fraction, bool interpolates);
[[nodiscard]] MakeCollector text_collector(std::string_view separator);
[[nodiscard]] MakeCollector list_collector();
/// Gives `fold` each different value once, or if it `counts` them, a true for each.
[[nodiscard]] MakeCollector fold_collector(FoldPtr fold, bool counts);
/// Leaves out the repeats of each value.
[[nodiscard]] MakeCollector once_each(MakeCollector make);

}  // namespace faro::detail
