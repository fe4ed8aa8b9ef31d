#include <optional>

#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "cli/ordered_input.hpp"
#include "commands/commands.hpp"

namespace faro::tool {
namespace {

enum class Check { kDiagnose, kQuiet };

Check parse_check(std::string_view word) {
  const auto abbreviates = [&](std::string_view name) { return name.starts_with(word); };
  if (abbreviates("diagnose-first")) return Check::kDiagnose;
  if (abbreviates("quiet") || abbreviates("silent")) return Check::kQuiet;
  refuse("'{}' is none of diagnose-first, quiet and silent", word);
}

class SortCommand final : public DataCommand {
  Options own_options() override {
    constexpr std::string_view kSelfTuning = "faro tunes itself; `faro settings` lists what can be changed";
    return rules_.options() +
           Options{
               {'c', "check", "[=quiet]", "do not sort; exit with 1, and say where, if the input is not in order",
                [this](std::string_view word) { choose(parse_check(word)); }},
               {'C', "", "", "as -c, but say nothing", [this](std::string_view) { choose(Check::kQuiet); }},
               // Sorting sorted files gives what merging them does, ties included, and on every core.
               {'m', "merge", "", "merge sorted inputs; any that are not in order get sorted", [](std::string_view) {}},
               {0, "files0-from", "FILE", "read the inputs' names, each ended by NUL, from FILE or from -",
                [this](std::string_view path) {
                  if (path.empty()) refuse("the list has no name");
                  list_ = path;
                }},
               refused_option(0, "batch-size", "N", kSelfTuning),
               refused_option(0, "compress-program", "PROGRAM", kSelfTuning)};
  }

  [[nodiscard]] bool takes_clauses() const override { return true; }
  [[nodiscard]] bool writes_comments() const override { return !check_; }

  void choose(Check check) {
    if (check_.value_or(check) != check) refuse("the options -c and -C are incompatible");
    check_ = check;
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (list_ && !operands.empty()) refuse("the operand '{}' cannot be given with --files0-from", operands.front());
    if (check_ && operands.size() > 1) refuse("-c takes one input; `faro check` takes several");
    if (check_ && has_output_options()) refuse("-c writes nothing, so it is incompatible with -o and its options");

    if (check_ && (uses_columns() || job_options().limit)) refuse("-c takes no --where, --select, --limit or --to");
    if (const auto table = list_ ? std::nullopt : parquet_input(context, operands, rules_.format)) {
      if (!check_) return run_sort(*table, rules_.order.table_order(), job_options());
      return report(find_disorder(*table, rules_.order.table_order()));
    }
    const detail::InputPaths named{list_ ? std::vector<std::string>() : inputs(operands), list_.value_or("")};
    Input records = open_input(context, list_ ? Paths::listed_in(*list_) : Paths(named.paths), named.name(),
                               rules_.format, FormatOptions::Plain::kBytes, rules_.order.fields(), rules_.bad_records);
    if (!check_)
      return run_sort(records.source(), rules_.order.record_order(records), rules_.order.is_unique(), job_options());
    report(OrderedInput(std::move(records), rules_).first_disorder());
  }

  void report(const std::optional<std::string>& disorder) {
    if (disorder) report_difference(check_ == Check::kQuiet ? "" : *disorder);
  }

  SortRules rules_;
  std::optional<Check> check_;
  std::optional<std::string> list_;
};

}  // namespace

CommandSpec sort_command() {
  return {
      "sort",
      "[INPUT]...",
      "sort records, as LC_ALL=C sort does",
      {{"mpirun -np 4 faro sort -k1,1 -k2,2n reads.bed.gz --memory 1G -o sorted/", "sort intervals, 1 GiB to a rank"},
       {"faro sort -u list.txt -o list.txt", "sort a file in place, and drop repeated lines"},
       {"faro sort --csv -k price:nr sales.csv | head", "the rows with the highest price"},
       {"faro sort --jsonl -k .user.id -k .ts:n events.jsonl.zst -o sorted.jsonl.zst", "each user's events, by time"},
       {"faro sort --comment '#' -k1,1V -k2,2n calls.vcf -o calls.vcf.gz", "keep a VCF's header on top"}},
      "Order is by bytes, whatever the locale. An INPUT is a file, a directory or - (the default), and may be\n"
      "compressed. A KEYDEF has one of two forms. Its FLAGS, from bdfghiMnrV, replace the global ones.\n"
      "  F[.C][FLAGS][,F[.C][FLAGS]]  from field F, byte C, to field F, byte C, or to the end of the line, as in\n"
      "                               GNU sort. Without -t, fields start where blanks do.\n"
      "  FIELD[:FLAGS]                one column's name or JSON path, or NUMBER:FLAGS. Without -t, tabs end fields.\n"
      "In the second form, and in CSV, NA and the like are lower than any number, and other text in place of a\n"
      "number is an error.",
      make_command<SortCommand>};
}

}  // namespace faro::tool
