#include "jobs/group_lines.hpp"

#include <fmt/ranges.h>

#include "base/wording.hpp"
#include "columns/print_value.hpp"
#include "jobs/written_values.hpp"

namespace faro::detail {

/// For one task.
class GroupLines::Printer {
 public:
  Printer(const GroupLines& lines, TaskMemory& memory, LineWriter& line)
      : lines_(lines), style_(lines.style_), line_(line), arena_(memory) {}

  void add(const Batch& batch, std::size_t row) {
    if (values_left_ != 0) {
      add_to_list(batch.columns.back().as<std::string_view>()[row]);
      if (values_left_ == 0) print_columns(kept_, 0);
      return;
    }
    next_column_ = 0;
    auto lead = lines_.leads_.begin();
    lines_.key_.for_each_value(batch.columns.front().as<std::string_view>()[row], [&](std::string_view value) {
      line_.add(*lead++);
      style_.is_json() ? line_.add_json(value) : line_.add_field(value);
    });
    print_columns(batch, row);
    if (values_left_ != 0) keep(batch, row);
  }

 private:
  /// Goes on with the line, until it ends or needs values that are still to come.
  void print_columns(const Batch& batch, std::size_t row) {
    while (next_column_ < lines_.columns_.size()) {
      const GroupColumn& wanted = lines_.columns_[next_column_];
      line_.add(lines_.leads_[lines_.key_.fields().size() + next_column_]);
      const Column& column = batch.columns[++next_column_];
      if (wanted.operation == GroupColumn::Operation::kCollect) {
        print_list(column, row);
        if (values_left_ != 0) return;
      } else if (column.type->id == TypeId::kInt64) {
        line_.add_whole(column.as<std::int64_t>()[row]);
      } else if (column.type->id == TypeId::kStruct) {
        print_written(WrittenValue::at(column, row), wanted, batch.columns.front().as<std::string_view>()[row]);
      } else {
        column.is_valid(row) ? line_.add_field(column.as<std::string_view>()[row]) : print_nothing();
      }
    }
    if (style_.is_json()) line_.add('}');
    line_.end();
  }

  void print_written(const WrittenValue& value, const GroupColumn& column, std::string_view key) {
    if (const auto word = static_cast<std::int64_t>(value.digits); value.exponent == 0 && word == value.digits)
      return line_.add_whole(word);
    if (value.is_number()) return line_.add_number(value.number().text());
    if (value.exponent == WrittenValue::kMissing) return print_nothing();
    if (value.exponent != WrittenValue::kMixed)
      return style_.is_json() ? line_.add('"' + value.time().text() + '"') : line_.add_field(value.time().text());
    std::vector<std::string> values;
    lines_.key_.for_each_value(key, [&](std::string_view part) { values.push_back(excerpt(part)); });
    fail(kBadData,
         "field {} has no least or greatest value in the group{}{}, since numbers, dates and times of day cannot be "
         "compared. If some stand for a missing value, give --null",
         column.field.value().label(), values.empty() ? "" : " ", fmt::join(values, ", "));
  }

  void print_nothing() {
    if (style_.is_json()) line_.add("null");
    // Between blanks an empty field would vanish, and shift the columns after it.
    if (style_.format.splits_at_blanks) line_.add("NA");
  }

  void print_list(const Column& column, std::size_t row) {
    const ListSlot list = column.type->is_nested() ? column.as<ListSlot>()[row] : ListSlot{};
    values_left_ = list_size_ = column.type->is_nested() ? list.size : column.as<std::uint64_t>()[row];
    if (list_size_ == 0) return style_.is_json() ? line_.add("[]") : print_nothing();
    for (std::size_t element = list.offset; element < list.offset + list.size; ++element)
      add_to_list(column.children->as<std::string_view>()[element]);
  }

  /// In CSV, a list of several is always quoted.
  void add_to_list(std::string_view value) {
    const bool is_quoted = style_.is_csv() && list_size_ > 1;
    line_.add(values_left_ != list_size_ ? "," : style_.is_json() ? "[" : is_quoted ? "\"" : "");
    is_quoted ? line_.add_quoted(value) : line_.add_field(value);
    if (--values_left_ == 0) line_.add(style_.is_json() ? "]" : is_quoted ? "\"" : "");
  }

  /// Copies a group's row, which the batches of its values would outlast.
  void keep(const Batch& batch, std::size_t row) {
    arena_.reset();
    const std::span columns(arena_.allocate<Column>(batch.columns.size()), batch.columns.size());
    std::ranges::transform(batch.columns, columns.begin(), [&](const Column& column) {
      const char* cell = cell_at(column, row, kPackedCell, arena_).data();
      return load_cells(*column.type, kPackedCell, {&cell, 1}, arena_);
    });
    kept_ = {columns, 1};
  }

  const GroupLines& lines_;
  const LineStyle& style_;
  LineWriter& line_;
  Arena arena_;
  Batch kept_;
  std::size_t next_column_ = 0;
  /// Of the list that is being written.
  std::uint64_t list_size_ = 0;
  std::uint64_t values_left_ = 0;
};

GroupLines::GroupLines(LineStyle style, const RecordKey& key, const std::vector<GroupColumn>& columns,
                       const std::vector<std::string>& names)
    : style_(std::move(style)), key_(key), columns_(columns) {
  for (const std::string& name : names) {
    if (!style_.is_json()) {
      style_.format.append_field(header_ += leads_.emplace_back(leads_.empty() ? 0 : 1, style_.format.separator), name);
      continue;
    }
    StringWriter quoted;
    print_json_string(name, quoted);
    leads_.push_back(fmt::format("{}{}:", leads_.empty() ? '{' : ',', quoted.view()));
  }
}

void GroupLines::print(Task& task, const BatchSource& source, LineWriter& line) const {
  Printer printer(*this, task.context.memory, line);
  source([&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) printer.add(batch, row);
  });
}

}  // namespace faro::detail
