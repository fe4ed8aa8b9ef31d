#include "tables/aggregate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "cli/command.hpp"

namespace faro::tool {
namespace {

/// In the order of Operation.
constexpr std::array<std::string_view, 10> kNames = {"count", "sum",  "min",      "max",    "mean",
                                                     "first", "last", "distinct", "median", "collect"};

}  // namespace

Aggregate Aggregate::parse(std::string_view text) {
  const std::string_view name = text.substr(0, text.find(':'));
  const auto* const known = std::ranges::find(kNames, name);
  if (known == kNames.end()) refuse("'{}' is none of {}", name, fmt::join(kNames, ", "));
  Aggregate aggregate{static_cast<Operation>(known - kNames.begin())};
  if (name.size() != text.size()) aggregate.field = text.substr(name.size() + 1);
  if (!aggregate.field && aggregate.operation != Operation::kCount) refuse("{0} needs a field, as in {0}:2", name);
  return aggregate;
}

std::string_view Aggregate::operation_name() const { return kNames.at(static_cast<std::size_t>(operation)); }

}  // namespace faro::tool
