// A record gives its group one entry for the folds, and one for each column that reads values. An entry starts with
// its slot, so the folds come first, with the count that a median needs, and then each column's values in turn.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tables/cells.hpp"
#include "tables/exact_sum.hpp"
#include "tables/grouping.hpp"

namespace faro::tool {
namespace {

using Operation = Aggregate::Operation;
using Column = GroupPlan::Column;
using KeyedEntry = std::pair<std::string, std::string>;

/// That of a column is its number, from 1.
using Slot = std::uint16_t;
constexpr Slot kFoldsSlot = 0;

Slot slot_of(std::string_view entry) {
  return static_cast<Slot>(static_cast<std::uint8_t>(entry[0]) << 8 | static_cast<std::uint8_t>(entry[1]));
}

/// Empty for an empty cell. Throws BadRecord.
std::string_view text_for(const GroupPlan& plan, const Column& column, const Record& record) {
  if (!plan.folds.cells().has_value(record, column.field, column.is_number_column)) return {};
  if (!plan.style.is_json()) return record.field(column.field);
  const bool is_compared = column.operation == Operation::kDistinct;
  return is_compared ? record.canonical_field(column.field) : record.raw_field(column.field);
}

void emit_entries(const GroupPlan& plan, BadRecords bad_records, const Record& record, Emit<KeyedEntry>& emit) {
  Buffer room;
  Buffer entry;
  std::string_view key;
  bool has_text = false;
  // Every field is read before anything is emitted, so that a bad record is skipped whole.
  const bool is_good = bad_records.accepts(record, [&] {
    key = plan.key.of(record, room);
    append_big_endian(kFoldsSlot, entry);
    plan.folds.append_cells(record, entry);
    for (const Column& column : plan.columns) {
      if (column.reads_values() && !text_for(plan, column, record).empty()) has_text = true;
    }
  });
  if (!is_good) return;
  // A group of empty cells has a line too.
  if (!plan.folds.empty() || !has_text) emit(key, view_of(entry));

  for (Slot slot = kFoldsSlot; const Column& column : plan.columns) {
    entry.clear();
    append_big_endian(++slot, entry);
    if (column.operation == Operation::kMedian) {
      if (const std::optional<Decimal> number = plan.folds.cells().number(record, column.field))
        pack_number(number, entry);
    } else if (column.reads_values()) {
      entry.append(text_for(plan, column, record));
    }
    if (entry.size() != sizeof slot) emit(key, view_of(entry));
  }
}

/// Entries that tie stay in input order.
void write_order(const GroupPlan& plan, std::string_view entry, KeyWriter& key) {
  const Slot slot = slot_of(entry);
  const Operation operation = slot == kFoldsSlot ? Operation::kCount : plan.columns[slot - 1U].operation;
  key.add_raw(operation == Operation::kDistinct ? entry : entry.substr(0, sizeof slot));
  if (operation != Operation::kMedian) return;
  entry.remove_prefix(sizeof slot);
  Buffer order;
  take_number(entry).value().append_order(order);
  key.add_raw(view_of(order));
}

/// The entries of one slot, without that slot. Those of earlier slots are passed over.
class SlotValues {
 public:
  SlotValues(Values<std::string>& entries, Slot slot) : entries_(entries), slot_(slot) {
    while (!entries_.empty() && slot_of(*entries_.begin()) < slot_) advance();
  }

  [[nodiscard]] bool empty() const { return entries_.empty() || slot_of(*entries_.begin()) != slot_; }
  /// Lasts until advance().
  [[nodiscard]] std::string_view front() const { return std::string_view(*entries_.begin()).substr(sizeof slot_); }
  void advance() { ++entries_.begin(); }

 private:
  Values<std::string>& entries_;
  Slot slot_;
};

void write_last(SlotValues& values, Line& line) {
  Buffer last;
  for (; !values.empty(); values.advance()) assign(last, values.front());
  line.add_field(view_of(last));
}

void write_distinct(SlotValues& values, Line& line) {
  std::uint64_t count = 0;
  for (Buffer previous; !values.empty(); values.advance()) {
    if (values.front() == view_of(previous)) continue;
    assign(previous, values.front());
    ++count;
  }
  line.add(Decimal{count});
}

void write_median(const GroupPlan& plan, SlotValues& values, std::uint64_t count, Line& line) {
  const auto take = [&] {
    std::string_view packed = values.front();
    const Decimal number = take_number(packed).value();
    values.advance();
    return number;
  };
  for (std::uint64_t lower = (count - 1) / 2; lower != 0; --lower) values.advance();
  if (count % 2 == 1) return line.add(take());
  ExactSum middle;
  middle.add(take());
  middle.add(take());
  const std::optional<Decimal> total = middle.total();
  total ? line.add(total->divided_by(2, Decimal::kMostDigits)) : plan.write_nothing(line);
}

void write_list(SlotValues& values, const LineStyle& style, Line& line) {
  if (style.is_json()) line.add('[');
  Buffer first;
  if (!values.empty()) {
    assign(first, values.front());
    values.advance();
  }
  // Later values are not known yet, so a list of several is always quoted.
  const bool is_quoted = style.is_csv() && !values.empty();
  if (is_quoted) line.add('"');
  is_quoted ? line.add_quoted(view_of(first)) : line.add_field(view_of(first));
  for (; !values.empty(); values.advance()) {
    line.add(',');
    is_quoted ? line.add_quoted(values.front()) : line.add(values.front());
  }
  if (is_quoted) line.add('"');
  if (style.is_json()) line.add(']');
}

void write_column(const GroupPlan& plan, const Column& column, const char* state, SlotValues values, Line& line) {
  if (!column.reads_values()) return plan.write_folded(column, state, line);
  if (column.operation == Operation::kDistinct) return write_distinct(values, line);
  if (column.operation == Operation::kCollect) return write_list(values, plan.style, line);
  if (values.empty()) return plan.write_nothing(line);
  if (column.operation == Operation::kFirst) return line.add_field(values.front());
  if (column.operation == Operation::kLast) return write_last(values, line);
  write_median(plan, values, plan.folds.count(state, column.count), line);
}

void write_group(const GroupPlan& plan, std::string_view key, Values<std::string>& entries, LineSink sink) {
  Buffer state;
  state.resize(plan.folds.state_size());
  std::fill(state.begin(), state.end(), 0);
  for (SlotValues cells(entries, kFoldsSlot); !cells.empty(); cells.advance()) {
    plan.folds.fold(state.data(), cells.front());
  }
  Line line(plan.style, sink);
  plan.write_key(key, line);
  for (Slot slot = kFoldsSlot; const Column& column : plan.columns) {
    line.add(column.lead);
    write_column(plan, column, state.data(), SlotValues(entries, ++slot), line);
  }
  plan.end_line(line);
}

}  // namespace

Lines group_by_sort(const Dataset<Record>& records, const std::shared_ptr<const GroupPlan>& plan,
                    BadRecords bad_records) {
  constexpr std::size_t kMostColumns = std::numeric_limits<Slot>::max();
  if (plan->columns.size() > kMostColumns) refuse("--agg can be given at most {} times", kMostColumns);
  const auto read = [plan, bad_records](const Record& record, Emit<KeyedEntry>& emit) {
    emit_entries(*plan, bad_records, record, emit);
  };
  const auto order = [plan](std::string_view entry, KeyWriter& key) { write_order(*plan, entry, key); };
  const auto write = [plan](const std::string& key, Values<std::string>& entries, LineSink sink) {
    write_group(*plan, key, entries, sink);
  };
  return lines_of_groups(records.flat_map<KeyedEntry>(read).group_by_key().sorted_by(order), plan->style, write);
}

}  // namespace faro::tool
