#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "cli/input_warnings.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"

namespace faro::tool {
namespace {

using detail::JoinJob;
using detail::JoinRule;
using Sides = std::array<bool, 2>;

bool any(const Sides& sides) { return sides[0] || sides[1]; }

/// Whether the value of `-o` is what GNU join takes there: `auto`, or fields such as `0,1.2,2.2`.
bool is_gnu_field_list(std::string_view text) {
  if (text == "auto") return true;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find_first_of(", ", start), text.size());
    const std::string_view field = text.substr(start, end - start);
    const bool is_numbered = field.size() > 2 && (field.starts_with("1.") || field.starts_with("2.")) &&
                             field.find_first_not_of("0123456789", 2) == std::string_view::npos;
    if (field != "0" && !is_numbered) return false;
  }
  return true;
}

class JoinCommand final : public DataCommand {
  Options own_options() override {
    const auto chooses = [](Sides& sides) {
      return [&sides](std::string_view number) { sides.at(parse_number(number, 1, 2) - 1) = true; };
    };
    return Options{
               {'1', "", "F[,F]", "the key's fields in A (default: 1)",
                [this](std::string_view list) { set_key(0, list); }},
               {'2', "", "F[,F]", "the key's fields in B (default: 1)",
                [this](std::string_view list) { set_key(1, list); }},
               {'j', "", "F[,F]", "the key's fields in every input",
                [this](std::string_view list) {
                  set_key(0, list);
                  set_key(1, list);
                  common_key_ = list;
                }},
               {'a', "", "1|2", "also this side's records that have no match; repeatable", chooses(also_unmatched_)},
               {'v', "", "1|2", "only this side's records that have no match, as they are", chooses(only_unmatched_)},
               {0, "outer", "", "also every input's records that have no match",
                [this](std::string_view) { is_outer_ = true; }},
               {0, "semi", "", "only A's records that have a match, as they are",
                [this](std::string_view) { is_semi_ = true; }},
               {'e', "", "FILL", "write FILL for a missing or empty field",
                [this](std::string_view fill) { fill_ = fill; }},
               {0, "sorted", "", "put the lines in key order", [this](std::string_view) { sorted_ = true; }}} +
           Options{missing_keys_.option(), format_.null_option()} + format_.options() +
           Options{skip_bad_option(bad_records_)};
  }

  void set_key(std::size_t side, std::string_view list) {
    std::optional<std::string>& key = keys_.at(side);
    if (key && *key != list) refuse("two different keys are given for one input; write several fields as F,F");
    key = list;
  }

  [[nodiscard]] bool selects() const { return is_semi_ || any(only_unmatched_); }

  [[nodiscard]] bool takes_clauses() const override { return true; }
  [[nodiscard]] bool writes_comments() const override { return selects(); }

  void check_arguments(const std::vector<std::string>& operands) const {
    if (operands.size() < 2) refuse("join takes two inputs or more, and not {}", operands.size());
    if (operands.size() > 2 &&
        (selects() || any(also_unmatched_) || keys_[0] != common_key_ || keys_[1] != common_key_))
      refuse("-1, -2, -a, -v and --semi are for two inputs; for more, give -j and --outer");
    if (std::ranges::count(operands, "-") > 1) refuse("only one of the inputs can be standard input");
    if (is_gnu_field_list(output())) {
      refuse(
          "-o names the output, and is not GNU join's list of fields: join writes all fields, as -o auto does. For a "
          "file called {0}, write ./{0}",
          output());
    }
    if ((selects() && (any(also_unmatched_) || is_outer_)) || (is_semi_ && any(only_unmatched_))) {
      refuse("only one of -a, --outer, -v and --semi can be given");
    }
    if (fill_ && selects()) refuse("-e fills nothing with -v or --semi, which write records as they are");
  }

  void check_formats(const std::vector<Input>& inputs) const {
    const auto is_json = [&](std::size_t side) { return inputs.at(side).kind() == Format::Kind::kJsonl; };
    if (inputs[0].kind() == Format::Kind::kFixed) refuse("join needs fields, so it cannot be used with --fixed");
    for (std::size_t side = 1; side < inputs.size(); ++side) {
      if (is_json(0) == is_json(side) && inputs[0].options().has_names() == inputs[side].options().has_names())
        continue;
      refuse("{} and {} are not named for formats that can be joined: give --csv, --header or --jsonl for both",
             inputs[0].name(), inputs[side].name());
    }
    if (!is_json(0)) {
      if (!only_unmatched_[0] || !only_unmatched_[1] || !inputs[0].options().has_names()) return;
      refuse("-v 1 and -v 2 together would put two kinds of row under one header");
    }
    if (fill_) refuse("-e cannot be used with --jsonl, where a missing side is null");
    if (!keys_[0] || !keys_[1]) refuse("--jsonl needs the key's path, as in -j .id");
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    check_arguments(operands);
    std::vector<std::string> keys = {keys_[0].value_or("1"), keys_[1].value_or("1")};
    keys.resize(operands.size(), keys.front());
    const auto is_parquet = [&](const std::string& operand) { return parquet_input(context, {operand}).has_value(); };
    if (std::ranges::any_of(operands, is_parquet)) return join_tables(context, operands, keys);
    std::vector<Input> inputs;
    inputs.reserve(operands.size());
    for (const std::string& operand : operands)
      inputs.push_back(open_input(context, {operand}, format_, FormatOptions::Plain::kTable, keys, bad_records_));
    check_formats(inputs);
    require_join_separator(inputs, keys);

    const Format& format = inputs.at(model_side(inputs)).format();
    // Between blanks an empty field would vanish, and shift the columns after it.
    const bool needs_fill = format.splits_at_blanks && !job_options().writes_columns();
    JoinJob job{.rule = rule(), .format = format, .warn = warner()};
    job.rule.fill = fill_.value_or(needs_fill ? "NA" : "");
    job.rule.missing_keys_are_unequal = missing_keys_.are_unequal(inputs[0]);
    for (std::size_t side = 0; side < inputs.size(); ++side) {
      const RecordKey key = inputs[side].key(keys[side], warner());
      job.inputs.push_back({inputs[side].source(), key, keeps_unmatched(side)});
      const std::size_t first_fields = job.inputs.front().key.fields().size();
      if (key.fields().size() != first_fields)
        refuse("A's key has {} fields, but B's has {}", first_fields, key.fields().size());
      warn_on_one_rank(context, input_warning(inputs[side], key));
    }
    run_join(job, job_options());
  }

  void join_tables(const Context& context, const std::vector<std::string>& operands,
                   const std::vector<std::string>& keys) const {
    ReadOptions read = format_.read_options();
    read.skips_bad_records = bad_records_.are_skipped;
    std::vector<detail::TableJoinInput> tables;
    for (std::size_t side = 0; side < operands.size(); ++side)
      tables.push_back({{context, inputs({operands[side]}), read}, keys[side], keeps_unmatched(side)});
    run_join(tables, rule(), job_options());
  }

  [[nodiscard]] JoinRule rule() const {
    using enum JoinRule::Kind;
    return {is_semi_ ? kMatched : selects() ? kUnmatched : kPairs, fill_.value_or(""), !missing_keys_.match(), sorted_};
  }

  [[nodiscard]] bool keeps_unmatched(std::size_t side) const {
    return is_outer_ || (side < 2 && (also_unmatched_.at(side) || only_unmatched_.at(side)));
  }

  /// The input whose format the result has.
  [[nodiscard]] std::size_t model_side(std::vector<Input>& inputs) const {
    if (selects()) return only_unmatched_[1] && !only_unmatched_[0] ? 1 : 0;
    // CSV can hold any value of another side, and an input of one column shows no separator.
    const auto fitness = [](Input& input) { return std::pair(input.has_syntax(), input.columns().count() > 1); };
    return static_cast<std::size_t>(std::ranges::max_element(inputs, {}, fitness) - inputs.begin());
  }

  std::array<std::optional<std::string>, 2> keys_;
  std::optional<std::string> common_key_;
  Sides also_unmatched_{};
  Sides only_unmatched_{};
  bool is_outer_ = false;
  bool is_semi_ = false;
  std::optional<std::string> fill_;
  bool sorted_ = false;
  MissingKeys missing_keys_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec join_command() {
  return {
      "join",
      "A B [INPUT]...",
      "join unsorted inputs by key",
      {{"faro join -1 3 -2 1 events.tsv users.tsv -o joined/", "add each event's user"},
       {"faro join --csv -j city -a 1 -e NA sales.csv cities.csv", "a left outer join, by a column's name"},
       {"faro join --outer -e 0 --sorted counts/*.tsv", "a matrix, with a column for each file"},
       {"faro join --jsonl -j .text -v 1 train.jsonl test.jsonl", "the training records that the tests lack"}},
      "Writes the key, the rest of A's record and the rest of B's, as GNU join -o auto does: each side gives as\n"
      "many fields as its first line has. For --jsonl it writes {\"left\":A,\"right\":B}. A and B are each a file,\n"
      "a directory or -, and neither need fit in memory. In CSV, in JSONL and under a header, a key with an empty\n"
      "or null field matches nothing. -v and --semi keep the input's order.",
      make_command<JoinCommand>};
}

}  // namespace faro::tool
