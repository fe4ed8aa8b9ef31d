#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/data_command.hpp"
#include "cli/input_warnings.hpp"
#include "cli/order_options.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "formats/text/bad_records.hpp"
#include "jobs/record_key.hpp"

namespace faro::tool {
namespace {

class PartitionCommand final : public DataCommand {
  Options own_options() override {
    return Options{{'k', "key", "F[,F]", "the fields that decide a record's part (default: even parts)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "sort-by", "KEYDEF", "sort each part, as `faro sort -k` does; repeatable",
                    [this](std::string_view text) { order_.add_key(text); }}} +
           Options{format_.null_option(), format_.decimal_comma_option()} + format_.options() +
           Options{skip_bad_option(bad_records_)};
  }

  [[nodiscard]] bool takes_clauses() const override { return true; }
  [[nodiscard]] bool writes_comments() const override { return true; }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (write_options().parts == 0 && !write_options().lays_out_parts())
      refuse("partition needs --parts, as in --parts 8 -o DIR/, or else --partition-by, --part-rows or --part-size");
    if (write_options().parts == 0 && key_) refuse("-k needs --parts; --partition-by gives each value a directory");
    if (const auto table = parquet_input(context, operands, format_))
      return run_partition(*table, key_, order_.has_keys() ? order_.table_order() : detail::TableOrder{},
                           job_options());
    std::vector<std::string> fields = order_.fields();
    fields.push_back(key_.value_or(""));
    Input input = open_input(context, operands, format_,
                             key_ ? FormatOptions::Plain::kTable : FormatOptions::Plain::kLines, fields, bad_records_);
    const bool reads_fields = key_ || order_.has_keys() || input.kind() != Format::Kind::kLines;
    if (!reads_fields && format_.separator()) refuse("-t has no use without -k or --sort-by");

    const RecordOrder order = order_.record_order(input, input.format().separator);
    const std::optional<RecordKey> key = key_ ? std::optional(input.key(*key_, warner())) : std::nullopt;
    if (key) warn_on_one_rank(context, input_warning(input, *key));
    run_partition(input.source(), key, order_.has_keys() ? std::optional(order) : std::nullopt, job_options());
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
