#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"
#include "tables/input_warnings.hpp"
#include "tables/join_header.hpp"
#include "tables/joining.hpp"

namespace faro::tool {
namespace {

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

std::string header_as_it_is(const Columns& columns) {
  const std::optional<Record> names = columns.header();
  return names ? std::string(names->text()) + (columns.has_crlf() ? "\r" : "") : "";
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
               {'j', "", "F[,F]", "the key's fields in both",
                [this](std::string_view list) {
                  set_key(0, list);
                  set_key(1, list);
                }},
               {'a', "", "1|2", "also this side's records that have no match; repeatable", chooses(also_unmatched_)},
               {'v', "", "1|2", "only this side's records that have no match, as they are", chooses(only_unmatched_)},
               {0, "semi", "", "only A's records that have a match, as they are",
                [this](std::string_view) { is_semi_ = true; }},
               {'e', "", "FILL", "write FILL for a missing or empty field",
                [this](std::string_view fill) { fill_ = fill; }},
               {0, "sorted", "", "put the lines in key order", [this](std::string_view) { sorted_ = true; }}} +
           Options{missing_keys_.option(), format_.null_option()} + format_.options() + bad_records_.options();
  }

  void set_key(std::size_t side, std::string_view list) {
    std::optional<std::string>& key = keys_.at(side);
    if (key && *key != list) refuse("two different keys are given for one input; write several fields as F,F");
    key = list;
  }

  [[nodiscard]] bool selects() const { return is_semi_ || any(only_unmatched_); }

  [[nodiscard]] bool writes_comments() const override { return selects(); }

  void check_arguments(const std::vector<std::string>& operands) const {
    if (operands.size() != 2) refuse("join takes two inputs, A and B, and not {}", operands.size());
    if (operands[0] == "-" && operands[1] == "-") refuse("only one of the inputs can be standard input");
    if (is_gnu_field_list(output())) {
      refuse(
          "-o names the output, and is not GNU join's list of fields: join writes all fields, as -o auto does. For a "
          "file called {0}, write ./{0}",
          output());
    }
    if ((selects() && any(also_unmatched_)) || (is_semi_ && any(only_unmatched_))) {
      refuse("only one of -a, -v and --semi can be given");
    }
    if (fill_ && selects()) refuse("-e fills nothing with -v or --semi, which write records as they are");
  }

  void check_formats(const std::array<Input, 2>& inputs) const {
    const auto is_json = [&](std::size_t side) { return inputs.at(side).kind() == Format::Kind::kJsonl; };
    if (inputs[0].kind() == Format::Kind::kFixed) refuse("join needs fields, so it cannot be used with --fixed");
    if (is_json(0) != is_json(1) || inputs[0].options().has_names() != inputs[1].options().has_names()) {
      refuse("{} and {} are not named for formats that can be joined: give --csv, --header or --jsonl for both",
             inputs[0].name(), inputs[1].name());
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
    const std::vector<std::string> keys = {keys_[0].value_or("1"), keys_[1].value_or("1")};
    const auto open = [&](std::size_t index) {
      return open_input(context, {operands[index]}, format_, FormatOptions::Plain::kTable, keys, bad_records_);
    };
    std::array<Input, 2> inputs = {open(0), open(1)};
    check_formats(inputs);
    const std::array<Columns, 2> columns = {inputs[0].columns(), inputs[1].columns()};
    require_join_separator(inputs, keys);

    const Columns& model = columns.at(model_side(inputs));
    // Between blanks an empty field would vanish, and shift the columns after it.
    const std::string fill = fill_.value_or(model.format().splits_at_blanks ? "NA" : "");
    const auto side = [&](std::size_t index) {
      return JoinSide(TableKey(keys[index], inputs.at(index), warner()), columns.at(index), model.format(), fill,
                      warner());
    };
    const std::shared_ptr<const JoinPlan> plan(new JoinPlan{{side(0), side(1)},
                                                            selects() ? only_unmatched_ : also_unmatched_,
                                                            fill,
                                                            {model.format(), sorted_},
                                                            bad_records_,
                                                            missing_keys_.are_unequal(inputs[0])});
    const std::size_t left_fields = plan->sides[0].key().fields().size();
    const std::size_t right_fields = plan->sides[1].key().fields().size();
    if (left_fields != right_fields) refuse("A's key has {} fields, but B's has {}", left_fields, right_fields);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      warn_on_one_rank(context, input_warning(inputs.at(index), plan->sides.at(index).key()));
    }

    const JoinInputs records = {inputs[0].records(), inputs[1].records()};
    WriteOptions options = write_options();
    if (selects()) options.comments_of = model;
    write_lines(selects() ? selected_lines(records, plan) : joined_lines(records, plan), plan->style,
                selects() ? header_as_it_is(model) : joined_header(*plan, columns), output(), options);
  }

  /// The input whose format the result has.
  [[nodiscard]] std::size_t model_side(std::array<Input, 2>& inputs) const {
    if (selects()) return only_unmatched_[1] && !only_unmatched_[0] ? 1 : 0;
    // CSV can hold any value of the other side, and an input of one column shows no separator.
    if (inputs[0].kind() != inputs[1].kind()) return inputs[1].has_syntax() ? 1 : 0;
    return inputs[0].columns().count() > 1 ? 0 : 1;
  }

  std::array<std::optional<std::string>, 2> keys_;
  Sides also_unmatched_{};
  Sides only_unmatched_{};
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
      "A B",
      "join two unsorted inputs by key",
      {{"faro join -1 3 -2 1 events.tsv users.tsv -o joined/", "add each event's user"},
       {"faro join --csv -j city -a 1 -e NA sales.csv cities.csv", "a left outer join, by a column's name"},
       {"faro join --jsonl -j .text -v 1 train.jsonl test.jsonl", "the training records that the tests lack"}},
      "Writes the key, the rest of A's record and the rest of B's, as GNU join -o auto does: each side gives as\n"
      "many fields as its first line has. For --jsonl it writes {\"left\":A,\"right\":B}. A and B are each a file,\n"
      "a directory or -, and neither need fit in memory. In CSV, in JSONL and under a header, a key with an empty\n"
      "or null field matches nothing.",
      make_command<JoinCommand>};
}

}  // namespace faro::tool
