#include "cli/help.hpp"

namespace faro::tool {
namespace {

std::string describe(const Example& example) { return fmt::format("  # {}\n  {}\n", example.meaning, example.line); }

std::string synopsis(const Option& option) {
  std::string text = option.letter != 0 ? fmt::format("-{}", option.letter) : "  ";
  if (!option.name.empty()) text += fmt::format("{} --{}", option.letter != 0 ? "," : " ", option.name);
  if (!option.value_name.empty()) text += fmt::format(" {}", option.value_name);
  return text;
}

}  // namespace

std::string overview(std::span<const CommandSpec> commands) {
  std::string text = "faro sorts, groups and shuffles data larger than memory, on one machine or with MPI on many.\n\n";
  text += "Examples:\n";
  for (const CommandSpec& command : commands.first(2)) text += describe(command.examples.front());
  text += "\nUsage: [mpirun -np N] faro COMMAND [OPTION]... [INPUT]...\n\nCommands:\n";
  for (const CommandSpec& command : commands) text += fmt::format("  {:<11}{}\n", command.name, command.summary);
  return text + "\n`faro COMMAND --help` has more. The exit status is 0 for success, and 2 for an error.\n";
}

std::string command_help(const CommandSpec& command, const Options& options) {
  std::string text = fmt::format("faro {}: {}\n\nExamples:\n", command.name, command.summary);
  for (const Example& example : command.examples) text += describe(example);
  text += fmt::format("\nUsage: faro {} [OPTION]... {}\n\n{}\n\nOptions:\n", command.name, command.operands,
                      command.details);
  for (const Option& option : options) text += fmt::format("  {:<30} {}\n", synopsis(option), option.help);
  return text;
}

}  // namespace faro::tool
