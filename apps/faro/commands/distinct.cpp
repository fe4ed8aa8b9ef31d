#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/bad_records.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "tables/doubts.hpp"
#include "tables/lines.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {
namespace {

/// A record, and its index in the input.
using Copy = std::pair<Record, std::int64_t>;
using KeyedCopy = std::pair<std::string, Copy>;
using Copies = Groups<std::string, Copy>;

/// For sort_by().
struct KeyOrder {
  TableKey table_key;
  BadRecords bad_records;

  void operator()(const Record& record, KeyWriter& writer) const {
    Buffer room;
    std::string_view key;
    bad_records.accepts(record, [&] { key = table_key.of(record, room); });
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

Dataset<Record> without_indexes(const Dataset<Copy>& copies) {
  return copies.flat_map<Record>([](const Copy& copy, Emit<Record>& emit) { emit(copy.first); });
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
           format_.options() + bad_records_.options();
  }

  void choose(Order order) {
    if (order_ != Order::kAny && order_ != order) refuse("only one of --input-order and --sorted can be given");
    order_ = order;
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const Format format = format_.format(key_ ? FormatOptions::Plain::kTable : FormatOptions::Plain::kLines);
    if (counts_ && format.kind == Format::Kind::kFixed) refuse("--count cannot be used with --fixed");
    if (!counts_ && format.kind == Format::Kind::kLines && format_.separator()) refuse("-t has no use without -k");

    const Dataset<Record> records = context.read_records(inputs(operands), format);
    const Columns columns = records.columns();
    const KeyOrder order{key_ ? TableKey(*key_, format_, format, columns, warner()) : TableKey::whole_record(format),
                         bad_records_};
    warn_on_one_rank(context, doubt_about(inputs(operands), order.table_key, columns, format_));
    if (!counts_) return kept_records(records, order).write_records(output(), write_options());

    const LineStyle style{format, order_ != Order::kAny};
    const std::optional<Record> names = columns.header();
    write_lines(counted_lines(copies_of(records, order), order.table_key, style), style,
                names ? fmt::format("count{}{}", format.separator, names->text()) : "", output(), write_options());
  }

  [[nodiscard]] bool needs_indexes() const { return keeps_last_ || order_ == Order::kInput; }

  /// The first of each key's copies is the one that stays.
  [[nodiscard]] Copies copies_of(const Dataset<Record>& records, const KeyOrder& order) const {
    const auto index_zero = [](const Record& record, Emit<Copy>& emit) { emit(record, std::int64_t{0}); };
    const auto add_key = [table_key = order.table_key](const Copy& copy, Emit<KeyedCopy>& emit) {
      Buffer room;
      emit(table_key.of(copy.first, room), copy);
    };
    // Numbering passes the records through scratch, after which a bad one would have no file and line.
    const Dataset<Record> good = good_records(records, order);
    const Copies copies = (needs_indexes() ? good.zip_with_index() : good.flat_map<Copy>(index_zero))
                              .flat_map<KeyedCopy>(add_key)
                              .group_by_key();
    return keeps_last_ ? copies.sorted_by([](const Copy& copy) { return -copy.second; }) : copies;
  }

  [[nodiscard]] Dataset<Record> kept_records(const Dataset<Record>& records, const KeyOrder& order) const {
    if (!needs_indexes()) {
      // A filter would cost the sort its cheap sample of the files.
      return (bad_records_.are_skipped() ? good_records(records, order) : records).sort_by(order, {.unique = true});
    }
    const Dataset<Copy> kept =
        copies_of(records, order).flat_map_groups<Copy>([](const std::string&, Values<Copy>& copies, Emit<Copy>& emit) {
          emit(*copies.begin());
        });
    if (order_ == Order::kInput) return without_indexes(kept.sort_by(&Copy::second));
    return order_ == Order::kKey ? without_indexes(kept).sort_by(order) : without_indexes(kept);
  }

  [[nodiscard]] Lines counted_lines(const Copies& groups, const TableKey& table_key, const LineStyle& style) const {
    const bool by_index = order_ == Order::kInput;
    return lines_of_groups(groups, style,
                           [table_key, style, by_index](const std::string& key, Values<Copy>& copies, LineSink sink) {
                             Buffer index;
                             append_big_endian(static_cast<std::uint64_t>(copies.begin()->second), index);
                             Line line(style, sink);
                             by_index ? line.place_at(view_of(index)) : line.place_at(table_key, key);
                             Buffer record;
                             record.append(copies.begin()->first.text());
                             std::uint64_t count = 0;
                             for (auto copy = copies.begin(); copy != copies.end(); ++copy) ++count;
                             write_counted(style, count, view_of(record), line);
                           });
  }

  std::optional<std::string> key_;
  bool keeps_last_ = false;
  bool counts_ = false;
  Order order_ = Order::kAny;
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
          "fields. For --jsonl, -k . compares whole records by value. For --fixed, -k 1 compares the KEY.",
          make_command<DistinctCommand>};
}

}  // namespace faro::tool
