#include "cli/help.hpp"

namespace faro::tool {
namespace {

std::string describe(const Example& example) { return fmt::format("  # {}\n  {}\n", example.meaning, example.line); }

std::string option_table(std::string_view title, const Options& options, Option::Listing listing) {
  std::string rows;
  for (const Option& option : options) {
    if (option.listing != listing) continue;
    rows += fmt::format("  {:<30} {}\n", (option.letter != 0 ? "" : "    ") + synopsis(option), option.help);
  }
  return rows.empty() ? rows : fmt::format("\n{}:\n{}", title, rows);
}

}  // namespace

std::string synopsis(const Option& option) {
  std::string text = option.letter != 0 ? fmt::format("-{}", option.letter) : "";
  if (!option.name.empty()) text += fmt::format("{}--{}", text.empty() ? "" : ", ", option.name);
  return fmt::format("{}{}{}", text, option.needs_value() ? " " : "", option.value_name);
}

std::string overview(std::span<const CommandSpec> commands) {
  constexpr std::size_t kExampleCommands = 3;
  std::string text = fmt::format("{}\n\nExamples:\n", kPurpose);
  for (const CommandSpec& command : commands.first(kExampleCommands)) text += describe(command.examples.front());
  text += fmt::format("\nUsage: {}\n\nCommands:\n", kUsage);
  for (const CommandSpec& command : commands) text += fmt::format("  {:<15}{}\n", command.name, command.summary);
  return text + fmt::format("\n`faro COMMAND --help` has more.\n{}\n", kStatuses);
}

std::string command_help(const CommandSpec& command, const Options& options) {
  std::string text = fmt::format("faro {}: {}\n\nExamples:\n", command.name, command.summary);
  for (const Example& example : command.examples) text += describe(example);
  text += fmt::format("\nUsage: faro {} [OPTION]... {}\n\n{}\n", command.name, command.operands, command.details);
  return text + option_table("Options", options, Option::Listing::kOwn) +
         option_table("Common options", options, Option::Listing::kCommon);
}

}  // namespace faro::tool
