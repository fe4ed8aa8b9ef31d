#include <fmt/ranges.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/data_command.hpp"
#include "cli/input_warnings.hpp"
#include "columns/parse_value.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"

namespace faro::tool {
namespace {

using detail::GroupColumn;
using Aggregate = detail::GroupAggregate;

Aggregate parse_aggregate(std::string_view text) {
  // These are in the order of the operations.
  constexpr std::array<std::string_view, 10> kNames = {"count",  "sum",   "min",  "max",      "mean",
                                                       "median", "first", "last", "distinct", "collect"};
  const std::string_view name = text.substr(0, text.find(':'));
  const bool is_percentile = name.size() > 1 && name.front() == 'p';
  const std::optional<detail::NumberText> percent = detail::NumberText::parse(is_percentile ? name.substr(1) : "50");
  const auto* const known = std::ranges::find(kNames, is_percentile ? "median" : name);
  if (known == kNames.end() || !percent) refuse("'{}' is none of {}, and pN as in p90", name, fmt::join(kNames, ", "));
  const detail::Int128 parts = percent->scaled(2).value_or(-1);
  if (parts < 0 || parts > GroupColumn::kPartsInWhole || percent->scaled(9) != parts * 10'000'000)
    refuse("a percentile is from p0 to p100, with at most two digits after its point");
  if (name.size() == text.size() && name != "count") refuse("{0} needs a field, as in {0}:2", name);
  return {{static_cast<GroupColumn::Operation>(known - kNames.begin()), std::string(name),
           static_cast<std::uint64_t>(parts)},
          name.size() == text.size() ? std::nullopt : std::optional<std::string>(text.substr(name.size() + 1))};
}

class GroupCommand final : public DataCommand {
  Options own_options() override {
    return Options{{'g', "group", "F[,F]", "the key's fields (default: all records are one group)",
                    [this](std::string_view list) { add_fields(key_, list); }},
                   {0, "agg", "OP[:F[,F]]", "a column of the result for each field; repeatable",
                    [this](std::string_view text) { aggregates_.push_back(parse_aggregate(text)); }},
                   {0, "sorted", "", "put the groups in key order", [this](std::string_view) { sorted_ = true; }}} +
           Options{format_.null_option(), format_.decimal_comma_option()} + format_.options() +
           Options{skip_bad_option(bad_records_)};
  }

  [[nodiscard]] bool takes_clauses() const override { return true; }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (aggregates_.empty()) refuse("nothing is computed: give --agg, as in --agg count or --agg sum:2");
    if (const auto table = parquet_input(context, operands, format_))
      return run_group(*table, key_, aggregates_, sorted_, job_options());
    std::vector<std::string> fields = {key_.value_or("")};
    for (const Aggregate& aggregate : aggregates_) fields.push_back(aggregate.fields.value_or(""));
    Input input = open_input(context, operands, format_, FormatOptions::Plain::kTable, fields, bad_records_);
    if (input.kind() == Format::Kind::kFixed) refuse("group needs fields, so it cannot be used with --fixed");

    const RecordKey key = key_ ? input.key(*key_, warner()) : RecordKey({}, input.format(), {}, {});
    warn_on_one_rank(context, input_warning(input, key));
    std::vector<GroupColumn> columns;
    for (const auto& [column, list] : aggregates_) {
      if (!list) columns.push_back(column);
      for (const Field& field : list ? input.fields(*list) : std::vector<Field>())
        columns.emplace_back(column).field = field;
    }
    run_group(input.source(), key, columns, sorted_, job_options());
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
          "  median, p90       of numbers. Any percentile lies between its two nearest values\n"
          "  first, last       in input order\n"
          "  distinct          the number of different values\n"
          "  collect           the values in input order, with commas",
          make_command<GroupCommand>};
}

}  // namespace faro::tool
