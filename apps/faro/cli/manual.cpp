#include "cli/manual.hpp"

#include "cli/help.hpp"
#include "faro/settings.hpp"
#include "faro/version.hpp"

namespace faro::tool {
namespace {

/// Text that roff prints as it is, and that a shell reads rightly when it is pasted.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (escaped.empty() || escaped.back() == '\n') escaped += "\\&";
    switch (byte) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      default:
        escaped += byte;
    }
  }
  return escaped;
}

std::string entry(std::string_view term, std::string_view meaning) {
  return fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(term), roff(meaning));
}

std::string option_entries(const CommandSpec& command, Option::Listing listing) {
  const std::unique_ptr<Command> instance = command.make();
  std::string text;
  for (const Option& option : instance->options()) {
    if (option.listing == listing) text += entry(synopsis(option), option.help);
  }
  return text;
}

std::string command_section(const CommandSpec& command) {
  std::string text = fmt::format(".SS \"faro {} [OPTION]... {}\"\n{}.\n.PP\n{}\n", command.name, roff(command.operands),
                                 roff(command.summary), roff(command.details));
  for (const Example& example : command.examples) text += entry(example.line, example.meaning);
  return text + option_entries(command, Option::Listing::kOwn);
}

std::string option_words(const CommandSpec& command) {
  const std::unique_ptr<Command> instance = command.make();
  std::string words = "--help";
  for (const Option& option : instance->options()) {
    if (option.listing == Option::Listing::kHidden) continue;
    if (option.letter != 0) words += fmt::format(" -{}", option.letter);
    if (!option.name.empty()) words += fmt::format(" --{}", option.name);
  }
  return words;
}

}  // namespace

std::string man_page(std::span<const CommandSpec> commands) {
  std::string text = fmt::format(
      ".TH FARO 1 \"\" \"faro {}\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nfaro \\- sort, group, join and shuffle data larger than memory\n"
      ".SH SYNOPSIS\n{}\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
      version(), roff(kUsage), roff(kPurpose));
  for (const CommandSpec& command : commands) text += command_section(command);
  text += ".SH \"COMMON OPTIONS\"\n" + option_entries(commands.front(), Option::Listing::kCommon) + ".SH SETTINGS\n";
  for (const Settings::Description& setting : Settings::describe()) {
    text += entry(fmt::format("{}={}", setting.name, setting.default_value), setting.meaning);
  }
  return text + fmt::format(".SH \"EXIT STATUS\"\n{}\n.SH \"SEE ALSO\"\n.BR sort (1),\n.BR mpirun (1)\n", kStatuses);
}

std::string bash_completion(std::span<const CommandSpec> commands) {
  std::string names;
  std::string cases;
  for (const CommandSpec& command : commands) {
    names += fmt::format(" {}", command.name);
    cases += fmt::format("      {}) words='{}' ;;\n", command.name, option_words(command));
  }
  std::string settings;
  for (const Settings::Description& setting : Settings::describe()) settings += fmt::format(" {}=", setting.name);
  return fmt::format(R"(# shellcheck shell=bash
# Completion for faro. Where it offers nothing, bash offers file names.
_faro() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='help{}'
  elif [[ ${{COMP_WORDS[COMP_CWORD - 1]}} == --set ]]; then
    words='{}'
    compopt -o nospace
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _faro faro
)",
                     names, settings, cases);
}

}  // namespace faro::tool
