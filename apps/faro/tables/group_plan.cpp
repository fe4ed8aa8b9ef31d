#include "tables/group_plan.hpp"

#include <algorithm>
#include <set>
#include <variant>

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

GroupPlan::GroupPlan(TableKey table_key, const std::vector<Aggregate>& aggregates, Input& input, bool is_sorted)
    : key(std::move(table_key)),
      style{input.format(), is_sorted, input.value_rules().has_decimal_comma},
      folds(CellReader(style.is_json(), input.value_rules())) {
  for (const Field& field : key.fields())
    key_leads.push_back(name_column(name_of(field, input.columns()), input.columns()));
  std::set<std::string> number_fields;
  const auto identity = [](const Field& field) {
    return field.index() ? std::to_string(*field.index()) : field.label();
  };
  for (const Aggregate& aggregate : aggregates) {
    for (const Field& field : aggregate.field ? input.fields(*aggregate.field) : std::vector{Field(0)}) {
      std::string name(aggregate.operation_name());
      if (aggregate.field) name += fmt::format("({})", name_of(field, input.columns()));
      columns.push_back({aggregate.operation, field, aggregate.field.has_value(), name_column(name, input.columns())});
      if (aggregate.reads_numbers()) number_fields.insert(identity(field));
    }
  }
  for (Column& column : columns) {
    column.is_number_column = number_fields.contains(identity(column.field));
    add_folds(column);
  }
}

std::string GroupPlan::name_column(const std::string& name, const Columns& input) {
  const bool is_first = key_leads.empty() && columns.empty();
  if (style.is_json()) return fmt::format("{}{}:", is_first ? '{' : ',', json_string(name));
  std::string lead(is_first ? 0 : 1, style.format.separator);
  if (!input.names().empty()) style.format.append_field(header += lead, name);
  return lead;
}

void GroupPlan::add_folds(Column& column) {
  const auto add = [&](Folds::Kind kind) { return folds.add(kind, column.field, column.is_number_column); };
  const Operation operation = column.operation;
  if (operation == Operation::kCount) {
    column.count = add(column.has_field ? Folds::Kind::kCountValues : Folds::Kind::kCountRecords);
  }
  if (operation == Operation::kMean || operation == Operation::kMedian) column.count = add(Folds::Kind::kCountNumbers);
  if (operation == Operation::kSum || operation == Operation::kMean) column.number = add(Folds::Kind::kSum);
  if (operation == Operation::kMin) column.number = add(Folds::Kind::kMin);
  if (operation == Operation::kMax) column.number = add(Folds::Kind::kMax);
}

void GroupPlan::check(const Record& record) const {
  Buffer cells;
  folds.append_cells(record, cells);
  for (const Column& column : columns) {
    if (column.reads_values()) static_cast<void>(record.field(column.field));
  }
}

void GroupPlan::write_key(std::string_view group_key, Line& line) const {
  line.place_at(key, group_key);
  auto lead = key_leads.begin();
  key.for_each_value(group_key, [&](std::string_view value) {
    line.add(*lead++);
    style.is_json() ? line.add_json(value) : line.add_field(value);
  });
}

void GroupPlan::write_folded(const Column& column, const char* state, Line& line) const {
  if (column.operation == Operation::kCount) return line.add_count(folds.count(state, column.count));
  const Folds::Result result = folds.result(state, column.number);
  if (const auto* const number = std::get_if<Decimal>(&result)) {
    const bool is_mean = column.operation == Operation::kMean;
    line.add(is_mean ? number->divided_by(folds.count(state, column.count), kMeanDigits) : *number);
  } else if (const auto* const time = std::get_if<IsoTime>(&result)) {
    Buffer text;
    time->print(text);
    style.is_json() ? line.add(json_string(view_of(text))) : line.add_field(view_of(text));
  } else if (std::holds_alternative<Folds::Mixed>(result)) {
    throw Error(fmt::format("field {} has no least or greatest value in the group that starts {}, since numbers, dates "
                            "and times of day cannot be compared. If some stand for a missing value, give --null",
                            column.field.label(), excerpt(line.text())),
                ErrorKind::kBadData);
  } else {
    write_nothing(line);
  }
}

void GroupPlan::write_empty_group(LineSink sink) const {
  Line line(style, sink);
  for (const Column& column : columns) {
    line.add(column.lead);
    if (column.operation == Operation::kCount || column.operation == Operation::kDistinct) {
      line.add_count(0);
    } else {
      column.operation == Operation::kCollect&& style.is_json() ? line.add("[]") : write_nothing(line);
    }
  }
  end_line(line);
}

void GroupPlan::write_nothing(Line& line) const {
  if (style.is_json()) line.add("null");
  // Between blanks an empty field would vanish, and shift the columns after it.
  if (style.format.splits_at_blanks) line.add("NA");
}

void GroupPlan::end_line(Line& line) const {
  if (style.is_json()) line.add('}');
  line.end();
}

}  // namespace faro::tool
