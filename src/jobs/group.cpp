#include "formats/text/text_rules.hpp"
#include "jobs/group_lines.hpp"
#include "jobs/job_input.hpp"
#include "jobs/typed_plans.hpp"
#include "jobs/written_values.hpp"
#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

using Operation = GroupColumn::Operation;

bool is_same_field(const Field& left, const Field& right) {
  return left.index() ? left.index() == right.index() : left.label() == right.label();
}

/// What the aggregates take from each record. Threads may share it, once it is built.
class GroupCells {
 public:
  enum class Kind { kHasValue, kNumber, kNumberOrTime, kOrder, kText, kComparedText };

  GroupCells(const JobInput& input, RecordKey key, std::vector<GroupColumn> columns)
      : is_json_(input.format().kind == Format::Kind::kJsonl),
        checks_syntax_(key.fields().empty() && (is_json_ || input.format().kind == Format::Kind::kCsv)),
        key_(std::move(key)),
        values_(is_json_, input.rules()),
        columns_(std::move(columns)) {}

  /// The key, and then each cell.
  Exprs results = {new_raw_column("key")};

  /// Asking again for the same one costs nothing.
  Expr add(Kind kind, const Field& field) {
    const auto same = std::ranges::find_if(
        cells_, [&](const Cell& cell) { return cell.kind == kind && is_same_field(cell.field, field); });
    if (same != cells_.end()) return results[static_cast<std::size_t>(same - cells_.begin()) + 1];
    cells_.push_back({kind, field, std::ranges::any_of(columns_, [&](const GroupColumn& column) {
                        return column.reads_numbers() && is_same_field(*column.field, field);
                      })});
    return results.emplace_back(new_column(field.label(), kind == Kind::kHasValue ? kBooleanType
                                                          : kind < Kind::kOrder   ? WrittenValue::type()
                                                                                  : kBytesType));
  }

  void operator()(const Record& record, DerivedRow& row) const {
    if (checks_syntax_) static_cast<void>(record.field_count());
    key_.add_to(row, record);
    for (const auto& [kind, field, is_number_column] : cells_) {
      if (kind == Kind::kNumber) {
        values_.add_number(record, field, row);
      } else if (kind == Kind::kNumberOrTime) {
        values_.number_or_time(record, field).add_to(row);
      } else if (kind == Kind::kOrder) {
        add_order(values_.number(record, field), row);
      } else if (const bool has_value = values_.has_value(record, field, is_number_column); kind == Kind::kHasValue) {
        row.add_boolean(has_value);
      } else if (!has_value) {
        row.add_null();
      } else {
        row.add_view(!is_json_             ? record.field(field)
                     : kind == Kind::kText ? record.raw_field(field)
                                           : record.canonical_field(field));
      }
    }
  }

 private:
  struct Cell {
    Kind kind;
    Field field;
    /// Whether some aggregate reads the field as a number.
    bool is_number_column;
  };

  bool is_json_;
  bool checks_syntax_;
  RecordKey key_;
  ValueReader values_;
  std::vector<GroupColumn> columns_;
  std::vector<Cell> cells_;
};

/// Where lists are streamed, a collect only counts its values.
AggregateCall written_call(const GroupColumn& column, GroupCells& cells, bool streams_lists) {
  using enum GroupCells::Kind;
  if (!column.field) return bind_aggregate({"count"});
  const auto cell = [&](GroupCells::Kind kind) { return cells.add(kind, *column.field); };
  const auto of_texts = [&](const char* function) {
    return bind_aggregate({.name = function, .arguments = {cell(kText)}, .filter = is_not_null(cell(kText))});
  };
  switch (column.operation) {
    case Operation::kCount:
      return bind_aggregate({"count_if", {cell(kHasValue)}});
    case Operation::kSum:
    case Operation::kMean:
      return written_sum(cell(kNumber), column.operation == Operation::kMean);
    case Operation::kMin:
    case Operation::kMax:
      return written_extreme(cell(kNumberOrTime), column.operation == Operation::kMax);
    case Operation::kPercentile: {
      const Expr value = cell(kNumber);
      return written_percentile(value, cell(kOrder), column.percentile_parts, GroupColumn::kPartsInWhole);
    }
    case Operation::kFirst:
      return of_texts("first");
    case Operation::kLast:
      return of_texts("last");
    case Operation::kDistinct:
      return bind_aggregate({"count", {cell(kComparedText)}, true});
    default:
      return of_texts(streams_lists ? "count" : "list");
  }
}

/// A collected list may be larger than memory. So the input is read again for its values, which are sorted to follow
/// the row of their group. The rows have the columns of `groups`, and then a value.
Plan with_streamed_lists(const Plan& groups, const Plan& cells, const Expr& key, const Exprs& lists,
                         const RecordKey& order) {
  std::vector<Plan> parts = {make_project(groups, groups->columns + Exprs{null_constant()})};
  for (const Expr& value : lists) {
    Exprs values(groups->columns.size(), null_constant());
    values.front() = key;
    parts.push_back(
        make_project(make_filter(make_plan(step::Reread{}, {cells}), {is_not_null(value)}), values + Exprs{value}));
  }
  const Plan all = make_union(std::move(parts), "group");
  return make_plan(step::Sort{{{order_of(order, all->columns.front())}}, step::Sort::Ties::kTogether}, {all});
}

void write_typed_groups(const JobInput& input, const RecordKey& key, const std::vector<GroupColumn>& columns,
                        bool is_sorted, const JobOptions& options) {
  std::vector<NamedColumn> keys;
  for (const Field& field : key.fields()) keys.push_back(input.column_of(field));
  std::vector<TypedAggregate> aggregates;
  for (const GroupColumn& column : columns) {
    TypedAggregate& aggregate = aggregates.emplace_back(TypedAggregate{column});
    if (column.field) aggregate.value = {input.name_of(*column.field), input.value_of(*column.field)};
  }
  input.write_columns(group_columns(input.table(), keys, aggregates, is_sorted), options);
}

}  // namespace

void run_group(const JobSource& source, const RecordKey& key, const std::vector<GroupColumn>& columns, bool is_sorted,
               const JobOptions& options) {
  const JobInput input = JobInput::filtered(source, options);
  if (options.writes_columns()) return write_typed_groups(input, key, columns, is_sorted, options);
  std::vector<std::string> names;
  for (const Field& field : key.fields()) names.push_back(input.name_of(field));
  for (const GroupColumn& column : columns)
    names.push_back(column.field ? fmt::format("{}({})", column.name, input.name_of(*column.field)) : column.name);

  GroupCells cells(input, key, columns);
  std::vector<AggregateCall> calls;
  Exprs lists;
  for (const GroupColumn& column : columns) {
    calls.push_back(written_call(column, cells, !options.needs_row_for_line()));
    if (column.operation == Operation::kCollect && !options.needs_row_for_line())
      lists.push_back(cells.add(GroupCells::Kind::kText, *column.field));
  }
  const Expr bytes = key.fields().empty() ? cast(text_constant(""), kBytesType) : cells.results.front();
  const Plan rows = input.read(input.plan(), cells.results, cells);
  Plan groups = make_aggregate(rows, key.fields().empty() ? Exprs{} : Exprs{bytes}, std::move(calls));
  if (key.fields().empty()) groups = make_project(groups, Exprs{bytes} + groups->columns);
  if (!lists.empty()) {
    groups = with_streamed_lists(groups, rows, bytes, lists, key);
  } else if (is_sorted) {
    groups = make_plan(step::Sort{{{order_of(key, groups->columns.front())}}, step::Sort::Ties::kTogether}, {groups});
  }
  const GroupLines lines({input.format(), input.rules().has_decimal_comma}, key, columns, names);
  input.write_lines(limited(groups, options), lines.style(), input.columns().names().empty() ? "" : lines.header(),
                    options, std::bind_front(&GroupLines::print, &lines));
}

}  // namespace faro::detail
