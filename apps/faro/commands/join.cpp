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
#include "tables/doubts.hpp"
#include "tables/joining.hpp"

namespace faro::tool {
namespace {

using Sides = std::array<bool, 2>;
using BothColumns = std::array<Columns, 2>;

bool any(const Sides& sides) { return sides[0] || sides[1]; }

/// The headers, joined as two records are. An empty input has none.
std::string joined_header(const JoinPlan& plan, const BothColumns& columns) {
  std::string header;
  bool has_key = false;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const std::optional<Record> names = columns.at(index).header();
    if (!names) continue;
    const JoinSide& side = plan.sides.at(index);
    for (const Field& field : side.key().fields()) {
      const std::string_view name = names->field(field);
      if (has_key) continue;
      if (&field != &side.key().fields().front()) header += plan.style.format.separator;
      plan.style.format.append_field(header, name);
    }
    has_key = true;
    Buffer room;
    header += side.rest_of(*names, room);
  }
  return header;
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
           format_.options() + bad_records_.options();
  }

  void set_key(std::size_t side, std::string_view list) {
    std::optional<std::string>& key = keys_.at(side);
    if (key && *key != list) refuse("two different keys are given for one input; write several fields as F,F");
    key = list;
  }

  [[nodiscard]] bool selects() const { return is_semi_ || any(only_unmatched_); }

  void check_arguments(const Format& format, const std::vector<std::string>& operands) const {
    if (operands.size() != 2) refuse("join takes two inputs, A and B, and not {}", operands.size());
    if (operands[0] == "-" && operands[1] == "-") refuse("only one of the inputs can be standard input");
    if (format.kind == Format::Kind::kFixed) refuse("join needs fields, so it cannot be used with --fixed");
    if ((selects() && any(also_unmatched_)) || (is_semi_ && any(only_unmatched_))) {
      refuse("only one of -a, -v and --semi can be given");
    }
    if (only_unmatched_[0] && only_unmatched_[1] && format.header) {
      refuse("-v 1 and -v 2 together would put two kinds of row under one header");
    }
    if (fill_ && selects()) refuse("-e fills nothing with -v or --semi, which write records as they are");
    if (format.kind != Format::Kind::kJsonl) return;
    if (fill_) refuse("-e cannot be used with --jsonl, where a missing side is null");
    if (!keys_[0] || !keys_[1]) refuse("--jsonl needs the key's path, as in -j .id");
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const Format format = format_.format(FormatOptions::Plain::kTable);
    check_arguments(format, operands);
    const JoinInputs records = {context.read_records(operands[0], format), context.read_records(operands[1], format)};
    const BothColumns columns = {records[0].columns(), records[1].columns()};
    const std::string fill = fill_.value_or("");
    const auto side = [&](std::size_t index) {
      return JoinSide(TableKey(keys_.at(index).value_or("1"), format_, format, columns.at(index), warner()), format,
                      columns.at(index), fill, warner());
    };
    const std::shared_ptr<const JoinPlan> plan(new JoinPlan{
        {side(0), side(1)}, selects() ? only_unmatched_ : also_unmatched_, fill, {format, sorted_}, bad_records_});
    const std::size_t left_fields = plan->sides[0].key().fields().size();
    const std::size_t right_fields = plan->sides[1].key().fields().size();
    if (left_fields != right_fields) refuse("A's key has {} fields, but B's has {}", left_fields, right_fields);
    for (std::size_t index = 0; index < operands.size(); ++index) {
      warn_on_one_rank(context,
                       doubt_about({operands[index]}, plan->sides.at(index).key(), columns.at(index), format_));
    }

    const std::string header =
        selects() ? header_as_it_is(columns.at(only_unmatched_[1] ? 1 : 0)) : joined_header(*plan, columns);
    const auto join = selects() ? selected_lines : joined_lines;
    write_lines(join(records, plan), plan->style, header, output(), write_options());
  }

  std::array<std::optional<std::string>, 2> keys_;
  Sides also_unmatched_{};
  Sides only_unmatched_{};
  bool is_semi_ = false;
  std::optional<std::string> fill_;
  bool sorted_ = false;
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
      "a directory or -, and neither need fit in memory.",
      make_command<JoinCommand>};
}

}  // namespace faro::tool
