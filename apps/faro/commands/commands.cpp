#include "commands/commands.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>

#include "base/wording.hpp"
#include "cli/command_line.hpp"
#include "cli/help.hpp"
#include "faro/run.hpp"
#include "faro/version.hpp"

namespace faro::tool {
namespace {

/// Ends the reading of options, so that help is given whatever else is on the line.
struct Answer {
  std::string text;
};

Answer version_answer() { return {fmt::format("faro {}\n", version())}; }

[[noreturn]] void refuse_command(std::string_view name, const std::vector<CommandSpec>& commands) {
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const CommandSpec& command : commands) names.emplace_back(command.name);
  refuse("there is no command '{}'{}; `faro --help` lists them", name, suggestion(name, names));
}

int dispatch(std::vector<std::string> arguments) {
  const std::vector<CommandSpec> commands = all_commands();
  if (arguments.size() == 2 && arguments.front() == "help") arguments = {arguments.back(), "--help"};
  const std::string name = arguments.empty() ? "help" : arguments.front();
  if (name == "help" || name == "--help" || name == "-h") throw Answer{overview(commands)};
  if (name == "--version") throw version_answer();
  const auto spec = std::ranges::find(commands, name, &CommandSpec::name);
  if (spec == commands.end()) refuse_command(name, commands);

  const std::unique_ptr<Command> command = spec->make();
  command->set_name(name);
  Options options = command->options();
  options.push_back(
      {0, "help", "", "print this help", [&](std::string_view) { throw Answer{command_help(*spec, options)}; }});
  options.push_back({0, "version", "", "print the version", [](std::string_view) { throw version_answer(); }});
  std::vector<std::string> operands;
  try {
    operands = apply_options({arguments.begin() + 1, arguments.end()}, options);
  } catch (const Error& error) {
    refuse("{}; see `faro {} --help`", error.what(), name);
  }
  return command->run(std::move(operands));
}

int dispatch_and_flush(std::vector<std::string> arguments) {
  int status = 0;
  try {
    status = dispatch(std::move(arguments));
  } catch (const Answer& answer) {
    fmt::print("{}", answer.text);
  }
  if (std::fflush(stdout) != 0) refuse("cannot write standard output");
  return status;
}

}  // namespace

std::vector<CommandSpec> all_commands() {
  return {
      sql_command(),      sort_command(),     wordcount_command(),     group_command(),   join_command(),
      distinct_command(), dedup_command(),    decontaminate_command(), shuffle_command(), partition_command(),
      stream_command(),   check_command(),    gen_command(),           inspect_command(), bench_command(),
      report_command(),   settings_command(),
  };
}

int run_tool(std::vector<std::string> arguments) {
  try {
    return dispatch_and_flush(std::move(arguments));
  } catch (const std::exception& error) {
    // Every rank has met this error, and run() prints it once.
    return run(Settings{}, [&](Context&) -> int { throw Error(error.what(), ErrorKind::kBadUsage); });
  }
}

}  // namespace faro::tool
