#include "tables/group_plan.hpp"

#include <algorithm>
#include <optional>

namespace faro::tool {
namespace {

using Operation = Aggregate::Operation;

/// As many as tell any two doubles apart.
constexpr int kMeanDigits = 17;

/// The header's own name for a field, or a JSON path without its first dot.
std::string name_of(const Field& field, const Columns& input) {
  const std::vector<std::string>& names = input.names();
  if (names.empty()) {
    const std::string label = field.label();
    return label.starts_with('.') && label != "." ? label.substr(1) : label;
  }
  if (field.index().value() >= names.size()) {
    const bool is_name = std::ranges::find(names, field.label()) != names.end();
    refuse("there is no field {}: the header has only {}{}", field.label(), names.size(),
           is_name ? fmt::format("; for the column of that name, write ' {}'", field.label()) : "");
  }
  return names[field.index().value()];
}

std::string json_string(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') json += '\\';
    json += byte < ' ' ? fmt::format("\\u{:04x}", byte) : std::string(1, letter);
  }
  return json + '"';
}

}  // namespace

GroupPlan::GroupPlan(TableKey table_key, const std::vector<Aggregate>& aggregates, const FormatOptions& options,
                     const Columns& input, LineStyle line_style)
    : key(std::move(table_key)), style(std::move(line_style)), folds(style.is_json()) {
  for (const Field& field : key.fields()) key_leads.push_back(name_column(name_of(field, input), input));
  for (const Aggregate& aggregate : aggregates) {
    const Field field = aggregate.field ? input.resolve(options.field(*aggregate.field)) : Field(0);
    std::string name(aggregate.operation_name());
    if (aggregate.field) name += fmt::format("({})", name_of(field, input));
    Column column{aggregate.operation, field, name_column(name, input)};
    add_folds(column, aggregate.field.has_value());
    columns.push_back(std::move(column));
  }
}

std::string GroupPlan::name_column(const std::string& name, const Columns& input) {
  const bool is_first = key_leads.empty() && columns.empty();
  if (style.is_json()) return fmt::format("{}{}:", is_first ? '{' : ',', json_string(name));
  std::string lead(is_first ? 0 : 1, style.format.separator);
  if (!input.names().empty()) style.format.append_field(header += lead, name);
  return lead;
}

void GroupPlan::add_folds(Column& column, bool has_field) {
  const auto add = [&](Folds::Kind kind) { return folds.add(kind, column.field); };
  const Operation operation = column.operation;
  if (operation == Operation::kCount) {
    column.count = add(has_field ? Folds::Kind::kCountValues : Folds::Kind::kCountRecords);
  }
  if (operation == Operation::kMean || operation == Operation::kMedian) column.count = add(Folds::Kind::kCountNumbers);
  if (operation == Operation::kSum || operation == Operation::kMean) column.number = add(Folds::Kind::kSum);
  if (operation == Operation::kMin) column.number = add(Folds::Kind::kMin);
  if (operation == Operation::kMax) column.number = add(Folds::Kind::kMax);
}

void GroupPlan::write_key(std::string_view group_key, Line& line) const {
  line.place_at(key, group_key);
  auto lead = key_leads.begin();
  key.for_each_value(group_key, [&](std::string_view value) {
    line.add(*lead++);
    line.add_field(value);
  });
}

void GroupPlan::write_folded(const Column& column, const char* state, Line& line) const {
  if (column.operation == Operation::kCount) return line.add_count(folds.count(state, column.count));
  const std::optional<Decimal> number = folds.number(state, column.number);
  if (!number) return write_nothing(line);
  const bool is_mean = column.operation == Operation::kMean;
  line.add(is_mean ? number->divided_by(folds.count(state, column.count), kMeanDigits) : *number);
}

void GroupPlan::write_nothing(Line& line) const {
  if (style.is_json()) line.add("null");
}

void GroupPlan::end_line(Line& line) const {
  if (style.is_json()) line.add('}');
  line.end();
}

}  // namespace faro::tool
