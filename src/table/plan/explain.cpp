#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "base/log.hpp"
#include "table/plan/plan.hpp"

namespace faro::detail {
namespace {

std::string labelled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("{}{}", label, text);
}

template <class Calls>
std::string describe_calls(const Calls& calls) {
  Exprs results;
  for (const auto& call : calls) results.push_back(call.result);
  return labelled(": ", describe(results));
}

std::string describe_grouping(const PlanNode& input, const Exprs& keys) {
  if (keys.empty()) return " [shuffle to one task]";
  return input.keeps_together(keys) ? " [in place]" : fmt::format(" [shuffle by {}]", describe(keys));
}

std::string describe_project(const step::Project& project) {
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < project.values.size(); ++index) {
    const std::string value = describe(project.values[index]);
    const std::string& name = project.columns[index]->name;
    parts.push_back(value == name ? value : fmt::format("{} AS {}", value, name));
  }
  return fmt::format("Project {}", fmt::join(parts, ", "));
}

std::string describe_join(const PlanNode& node, const step::Join& join) {
  constexpr std::array kKinds = {"Inner", "Left", "Full", "Semi", "Anti", "Mark"};
  const JoinKeys keys(node);
  const auto route = [&](std::size_t side) {
    return node.inputs[side]->is_partitioned_by(keys.sides[side]) ? "in place"
                                                                  : "shuffle by " + describe(keys.sides[side]);
  };
  const std::string routes = !keys.empty() ? fmt::format("{} and {}, or broadcast a small side", route(0), route(1))
                             : join.kind == step::Join::Kind::kFull ? "shuffle to one task"
                                                                    : "broadcast";
  return fmt::format("{} join{} [{}]", kKinds.at(static_cast<std::size_t>(join.kind)),
                     labelled(" on ", describe(join.conditions, " AND ")), routes);
}

void add_lines(const PlanNode& node, std::size_t depth, std::string& text) {
  // A projection that only renames does no work.
  const auto* const project = node.as<step::Project>();
  const bool is_shown = project == nullptr || !std::ranges::all_of(project->values, &Expression::is_column);
  if (is_shown) text += std::string(2 * depth, ' ') + printable(describe_step(node)) + '\n';
  for (const Plan& input : node.inputs) add_lines(*input, depth + (is_shown ? 1 : 0), text);
}

}  // namespace

std::string describe_step(const PlanNode& node) {
  return std::visit(
      Overloaded{
          [](const step::Scan& scan) {
            return fmt::format("Scan {}: {}{}", scan.source->name(),
                               scan.columns.empty() ? "no columns" : describe(scan.columns),
                               labelled("; filter ", describe(scan.filters, " AND ")));
          },
          [](const step::Values& values) { return "Values: " + counted(values.rows.size(), "row"); },
          [](const step::Filter& filter) { return "Filter " + describe(filter.conditions, " AND "); },
          [](const step::Project& project) { return describe_project(project); },
          [](const step::Unnest& unnest) { return "Unnest " + describe(unnest.lists); },
          [&](const step::Aggregate& aggregate) {
            return (aggregate.calls.empty() ? "Distinct" : "Aggregate") + labelled(" by ", describe(aggregate.keys)) +
                   describe_calls(aggregate.calls) + describe_grouping(*node.input(), aggregate.keys);
          },
          [&](const step::Join& join) { return describe_join(node, join); },
          [](const step::Sort& sort) {
            if (!sort.limit) return "Sort" + labelled(" by ", describe(sort.keys)) + " [shuffle by range]";
            return fmt::format("Top {}{} [shuffle to one task]", *sort.limit, labelled(" by ", describe(sort.keys)));
          },
          [&](const step::Window& window) {
            return "Window" + labelled(" by ", describe(window.partition)) +
                   labelled(" ordered by ", describe(window.order)) + describe_calls(window.calls) +
                   (window.limit ? fmt::format("; top {} of each", *window.limit) : "") +
                   describe_grouping(*node.input(), window.partition);
          },
          [](const step::Limit& limit) {
            return "Limit " + (limit.count == step::Limit::kAll ? "all" : std::to_string(limit.count)) +
                   (limit.offset != 0 ? fmt::format(" offset {}", limit.offset) : "");
          },
          [](const step::ReadRecords& read) { return "Read records" + labelled(": ", describe(read.columns)); },
          [](const step::Reread&) { return std::string("Read again"); },
          [](const step::Pick& pick) {
            return fmt::format("{} rows [shuffle of their positions]",
                               pick.rows == step::Pick::Rows::kListed ? "Pick" : "Drop");
          },
          [](const step::Extension& extension) { return extension.description; },
          [](const step::Number&) { return std::string("Number rows [spool]"); },
          [](const step::Repartition& parts) {
            return fmt::format("Repartition into {}{} [shuffle by {}]", parts.parts,
                               labelled(" ordered by ", describe(parts.order)), describe(parts.part));
          },
          [](const step::Union&) { return std::string("Union all"); }},
      node.step);
}

std::string explain(const Plan& plan) {
  std::string text;
  add_lines(*plan, 0, text);
  return text;
}

}  // namespace faro::detail
