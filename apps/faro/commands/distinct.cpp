#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/bad_records.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "tables/input_warnings.hpp"
#include "tables/lines.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {
namespace {

/// A record, and the number of its copies.
using Counted = std::pair<Record, std::uint64_t>;

/// For count_by(). A key that is missing is left empty.
struct KeyOrder {
  TableKey table_key;
  BadRecords bad_records;
  bool missing_keys_are_unequal;

  void operator()(const Record& record, KeyWriter& writer) const {
    Buffer room;
    std::string_view key;
    bad_records.accepts(record, [&] { key = table_key.of(record, room); });
    if (missing_keys_are_unequal && table_key.count_missing(key) == table_key.fields().size()) return;
    if (table_key.is_own_order() || key.empty()) return writer.add_raw(key);
    Buffer order;
    table_key.append_order(key, order);
    writer.add_raw(view_of(order));
  }
};

Dataset<Record> good_records(const Dataset<Record>& records, const KeyOrder& order) {
  return records.filter([order](const Record& record) {
    Buffer room;
    return order.bad_records.accepts(record, [&] { static_cast<void>(order.table_key.of(record, room)); });
  });
}

/// The count comes first, so that it is in one column whatever the record's width.
void write_counted(const LineStyle& style, std::uint64_t count, std::string_view record, Line& line) {
  if (style.is_json()) line.add(R"({"count":)");
  line.add(Decimal{count});
  style.is_json() ? line.add(R"(,"record":)") : line.add(style.format.separator);
  line.add(record);
  if (style.is_json()) line.add('}');
  line.end();
}

class DistinctCommand final : public DataCommand {
  enum class Order { kAny, kKey, kInput };

  Options own_options() override {
    return Options{{'k', "key", "F[,F]", "compare only these fields (default: the whole record)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "keep", "first|last", "which copy stays (default: first)",
                    [this](std::string_view which) {
                      if (which != "first" && which != "last") refuse("'{}' is neither first nor last", which);
                      keeps_last_ = which == "last";
                    }},
                   {0, "count", "", "put the number of copies before each record",
                    [this](std::string_view) { counts_ = true; }},
                   {0, "input-order", "", "keep the records that stay in input order",
                    [this](std::string_view) { choose(Order::kInput); }},
                   {0, "sorted", "", "put them in key order", [this](std::string_view) { choose(Order::kKey); }}} +
           Options{missing_keys_.option(), format_.null_option()} + format_.options() + bad_records_.options();
  }

  void choose(Order order) {
    if (order_ != Order::kAny && order_ != order) refuse("only one of --input-order and --sorted can be given");
    order_ = order;
  }

  [[nodiscard]] bool writes_comments() const override { return !counts_; }
  [[nodiscard]] int plan_revision() const override { return is_plain_sort() ? 0 : 1; }
  [[nodiscard]] bool is_plain_sort() const { return !key_ && !counts_ && !keeps_last_ && order_ != Order::kInput; }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    Input input =
        open_input(context, operands, format_, key_ ? FormatOptions::Plain::kTable : FormatOptions::Plain::kLines,
                   {key_.value_or("")}, bad_records_);
    if (counts_ && input.kind() == Format::Kind::kFixed) refuse("--count cannot be used with --fixed");
    if (!counts_ && input.kind() == Format::Kind::kLines && format_.separator()) refuse("-t has no use without -k");

    const KeyOrder order{key_ ? TableKey(*key_, input, warner()) : TableKey::whole_record(input.format()), bad_records_,
                         key_ && missing_keys_.are_unequal(input)};
    warn_on_one_rank(context, input_warning(input, order.table_key));
    // A filter would cost the sort its cheap sample of the files.
    const Dataset<Record> records = bad_records_.are_skipped() ? good_records(input.records(), order) : input.records();
    if (is_plain_sort()) return records.sort_by(order, {.unique = true}).write_records(output(), write_options());

    const Dataset<Counted> kept =
        records.count_by(order, {keeps_last_, order_ == Order::kInput, order.missing_keys_are_unequal});
    if (!counts_) {
      return kept.flat_map<Record>([](const Counted& row, Emit<Record>& emit) { emit(row.first); })
          .write_records(output(), write_options());
    }
    const LineStyle style{input.format()};
    const auto write = [style](const Counted& row, LineSink sink) {
      Line line(style, sink);
      write_counted(style, row.second, row.first.text(), line);
    };
    const std::optional<Record> names = input.columns().header();
    write_lines(lines_of(kept, style, write), style,
                names ? fmt::format("count{}{}", style.format.separator, names->text()) : "", output(),
                write_options());
  }

  std::optional<std::string> key_;
  bool keeps_last_ = false;
  bool counts_ = false;
  Order order_ = Order::kAny;
  MissingKeys missing_keys_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec distinct_command() {
  return {"distinct",
          "[INPUT]...",
          "drop duplicate records",
          {{"faro distinct --input-order urls.txt", "each line once, as awk '!seen[$0]++' gives them"},
           {"faro distinct --jsonl -k .text corpus/ -o unique/", "the first document with each text"},
           {"faro distinct --csv -k id --keep last changes.csv", "the latest row for each id"}},
          "Keys are compared in full, never by a hash. Without -k, the key is the whole line, or in CSV all decoded\n"
          "fields. For --jsonl, -k . compares whole records by value. For --fixed, -k 1 compares the KEY. In CSV, in\n"
          "JSONL and under a header, a record whose whole key is empty or null is no copy of any other.",
          make_command<DistinctCommand>};
}

}  // namespace faro::tool
