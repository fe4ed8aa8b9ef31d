#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "tables/grouping.hpp"
#include "tables/input_warnings.hpp"

namespace faro::tool {
namespace {

class GroupCommand final : public DataCommand {
  Options own_options() override {
    return Options{{'g', "group", "F[,F]", "the key's fields (default: all records are one group)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "agg", "OP[:F[,F]]", "a column of the result for each field; repeatable",
                    [this](std::string_view text) { aggregates_.push_back(Aggregate::parse(text)); }},
                   {0, "sorted", "", "put the groups in key order", [this](std::string_view) { sorted_ = true; }}} +
           Options{format_.null_option(), format_.decimal_comma_option()} + format_.options() + bad_records_.options();
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    std::vector<std::string> fields = {key_.value_or("")};
    for (const Aggregate& aggregate : aggregates_) fields.push_back(aggregate.field.value_or(""));
    Input input = open_input(context, operands, format_, FormatOptions::Plain::kTable, fields, bad_records_);
    if (input.kind() == Format::Kind::kFixed) refuse("group needs fields, so it cannot be used with --fixed");
    if (aggregates_.empty()) refuse("nothing is computed: give --agg, as in --agg count or --agg sum:2");

    const TableKey key = key_ ? TableKey(*key_, input, warner()) : TableKey::constant(input.format());
    warn_on_one_rank(context, input_warning(input, key));
    const auto plan = std::make_shared<const GroupPlan>(key, aggregates_, input, sorted_);
    write_lines(key_ ? group(input.records(), plan) : group_all(context, input, plan), plan->style, plan->header,
                output(), write_options());
  }

  [[nodiscard]] Lines group(const Dataset<Record>& records, const std::shared_ptr<const GroupPlan>& plan) const {
    return (can_group_by_hash(*plan) ? group_by_hash : group_by_sort)(records, plan, bad_records_);
  }

  /// As in SQL, there is one line even if there are no records.
  [[nodiscard]] Lines group_all(const Context& context, const Input& input,
                                const std::shared_ptr<const GroupPlan>& plan) const {
    const Dataset<Record> records = input.well_formed();
    const auto is_good = [plan, bad_records = bad_records_](const Record& record) {
      return bad_records.accepts(record, [&] { plan->check(record); });
    };
    if (records.any_of(is_good)) return group(records, plan);
    // Only to count what is skipped.
    static_cast<void>(records.filter(is_good).count());
    return lines_of(context.range(1), plan->style,
                    [plan](std::int64_t, LineSink sink) { plan->write_empty_group(sink); });
  }

  std::optional<std::string> key_;
  std::vector<Aggregate> aggregates_;
  bool sorted_ = false;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec group_command() {
  return {"group",
          "[INPUT]...",
          "count, sum and otherwise aggregate by key",
          {{"faro group -g 1 --agg count --agg sum:2 events.tsv", "each user's number of events, and their total"},
           {"faro group --csv -g city,item --agg median:price --sorted sales.csv", "columns by name"},
           {"faro group --jsonl -g .user.id --agg distinct:.url logs/ -o urls/", "how many pages each user saw"}},
          "Writes the key's fields and then a column for each --agg, or for --jsonl an object. The input need not be\n"
          "sorted. Empty cells and JSON's null are left out of an aggregate, as NA and the like are in a column of\n"
          "numbers. OP is one of:\n"
          "  count             the number of records, or as count:F of values\n"
          "  sum, mean         in decimal, so 0.1 and 0.2 make 0.3. A sum is exact up to 38 digits\n"
          "  min, max          of numbers, or of ISO dates and times\n"
          "  median            of numbers\n"
          "  first, last       in input order\n"
          "  distinct          the number of different values\n"
          "  collect           the values in input order, with commas",
          make_command<GroupCommand>};
}

}  // namespace faro::tool
