#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/bad_records.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "ordering/order_options.hpp"
#include "tables/input_warnings.hpp"
#include "tables/table_key.hpp"

namespace faro::tool {
namespace {

using KeyedRecord = std::pair<std::string, Record>;

Dataset<Record> partitioned(const Dataset<Record>& records, const TableKey& table_key, BadRecords bad_records,
                            int parts) {
  const auto add_key = [table_key, bad_records](const Record& record, Emit<KeyedRecord>& emit) {
    Buffer room;
    std::string_view key;
    if (bad_records.accepts(record, [&] { key = table_key.of(record, room); })) emit(key, record);
  };
  return records.flat_map<KeyedRecord>(add_key).partition_by(HashPartitioner{parts}).values();
}

class PartitionCommand final : public DataCommand {
  Options own_options() override {
    return Options{{'k', "key", "F[,F]", "the fields that decide a record's part (default: even parts)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "sort-by", "KEYDEF", "sort each part, as `faro sort -k` does; repeatable",
                    [this](std::string_view text) { order_.add_key(text); }}} +
           Options{format_.null_option(), format_.decimal_comma_option()} + format_.options() + bad_records_.options();
  }

  [[nodiscard]] bool writes_comments() const override { return true; }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const int parts = write_options().parts;
    if (parts == 0) refuse("partition needs the number of parts, as in --parts 8 -o DIR/");
    std::vector<std::string> fields = order_.fields();
    fields.push_back(key_.value_or(""));
    Input input = open_input(context, operands, format_,
                             key_ ? FormatOptions::Plain::kTable : FormatOptions::Plain::kLines, fields, bad_records_);
    const bool reads_fields = key_ || order_.has_keys() || input.kind() != Format::Kind::kLines;
    if (!reads_fields && format_.separator()) refuse("-t has no use without -k or --sort-by");

    Dataset<Record> records = key_ ? input.records() : input.well_formed();
    const RecordOrder order = order_.record_order(input, input.format().separator);
    // After the shuffle, a bad record would have no file and line.
    if (order_.has_keys()) {
      records = records.filter([order, bad_records = bad_records_](const Record& record) {
        return bad_records.accepts(record, [&] { order.check(record); });
      });
    }
    if (key_) {
      const TableKey key(*key_, input, warner());
      warn_on_one_rank(context, input_warning(input, key));
      records = partitioned(records, key, bad_records_, parts);
    } else {
      // A cache numbers its records, so they are dealt in turn. Otherwise the parts would be even only on average.
      records = records.cache().repartition(parts);
    }
    if (order_.has_keys()) {
      records = records.sort_within_partitions(
          [order](const Record& record, KeyWriter& key) { order.write_key(record, key); });
    }
    records.write_records(output(), write_options());
  }

  std::optional<std::string> key_;
  OrderOptions order_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec partition_command() {
  return {"partition",
          "[INPUT]...",
          "split records into parts, by key or evenly",
          {{"faro partition --parts 16 -k 1 --sort-by 3:n events.tsv -o users/", "a user's events together, by time"},
           {"faro partition --parts 4 --csv sales.csv -o quarters/", "four even parts, each with the header"}},
          "Equal keys go to the same part in every run, so two inputs that are split alike can be joined part by\n"
          "part. Without -k, the records are dealt in turn. Unless it is sorted, a part is in input order.",
          make_command<PartitionCommand>};
}

}  // namespace faro::tool
