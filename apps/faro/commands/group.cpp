#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "tables/doubts.hpp"
#include "tables/grouping.hpp"
#include "tables/well_formed.hpp"

namespace faro::tool {
namespace {

class GroupCommand final : public DataCommand {
  Options own_options() override {
    return Options{{'g', "group", "F[,F]", "the key's fields (default: all records are one group)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "agg", "OP[:F]", "a column of the result; repeatable",
                    [this](std::string_view text) { aggregates_.push_back(Aggregate::parse(text)); }},
                   {0, "sorted", "", "put the groups in key order", [this](std::string_view) { sorted_ = true; }}} +
           format_.options() + bad_records_.options();
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const Format format = format_.format(FormatOptions::Plain::kTable);
    if (format.kind == Format::Kind::kFixed) refuse("group needs fields, so it cannot be used with --fixed");
    if (aggregates_.empty()) refuse("nothing is computed: give --agg, as in --agg count or --agg sum:2");

    const Dataset<Record> records = context.read_records(inputs(operands), format);
    const Columns columns = records.columns();
    const TableKey key = key_ ? TableKey(*key_, format_, format, columns, warner()) : TableKey::constant(format);
    warn_on_one_rank(context, doubt_about(inputs(operands), key, columns, format_));
    const auto plan = std::make_shared<const GroupPlan>(key, aggregates_, format_, columns, LineStyle{format, sorted_});
    const auto group = can_group_by_hash(*plan) ? group_by_hash : group_by_sort;
    write_lines(group(key_ ? records : well_formed(records, format, bad_records_), plan, bad_records_), plan->style,
                plan->header, output(), write_options());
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
          "sorted. Empty cells and JSON's null are left out of an aggregate. OP is one of:\n"
          "  count             the number of records, or as count:F of values\n"
          "  sum, mean         in decimal, so 0.1 and 0.2 make 0.3. A sum is exact up to 38 digits\n"
          "  min, max, median  of numbers\n"
          "  first, last       in input order\n"
          "  distinct          the number of different values\n"
          "  collect           the values in input order, with commas",
          make_command<GroupCommand>};
}

}  // namespace faro::tool
