#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "cli/data_command.hpp"
#include "cli/format_options.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"

namespace faro::tool {
namespace {

class ShuffleCommand final : public DataCommand {
  Options own_options() override {
    const auto set_seed = [this](std::string_view text) {
      seed_ = parse_number(text, 0, std::numeric_limits<std::uint64_t>::max());
    };
    return Options{{0, "seed", "N", "decides the order (default: a new one in each run)", set_seed}} +
           format_.options() + Options{skip_bad_option(bad_records_)};
  }

  [[nodiscard]] bool takes_clauses() const override { return true; }
  [[nodiscard]] bool writes_comments() const override { return true; }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (const auto table = parquet_input(context, operands)) return run_shuffle(*table, seed_, job_options());
    const Input input = open_input(context, operands, format_, FormatOptions::Plain::kLines, {}, bad_records_);
    if (input.kind() == Format::Kind::kLines && format_.separator())
      refuse("shuffle reads no fields, so -t has no use");
    if (bad_records_.are_skipped && !input.has_syntax() && !uses_columns())
      refuse("--skip-bad has a use only with --csv or --jsonl");
    run_shuffle(input.source(), seed_, job_options());
  }

  std::optional<std::uint64_t> seed_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace

CommandSpec shuffle_command() {
  return {"shuffle",
          "[INPUT]...",
          "put records in a random order",
          {{"faro shuffle --seed 1 corpus/ --parts 64 --compress zstd -o train/", "shuffle a corpus into shards"},
           {"faro shuffle --csv sales.csv | head", "the header, and some rows at random"}},
          "The order is uniformly random. With the same inputs, one seed gives the same bytes at any ranks, threads\n"
          "and memory.",
          make_command<ShuffleCommand>};
}

}  // namespace faro::tool
