#include "cli/command_line.hpp"

#include <getopt.h>

#include <algorithm>
#include <charconv>

namespace faro::tool {
namespace {

/// getopt_long returns a letter, or this plus the option's index.
constexpr int kFirstLongCode = 256;
/// What it returns for an operand, when its letters start with '-'.
constexpr int kOperandCode = 1;

std::string spelling(const Option& option, bool is_long) {
  return is_long ? fmt::format("--{}", option.name) : fmt::format("-{}", option.letter);
}

const Option& option_for(int code, const Options& options) {
  if (code >= kFirstLongCode) return options[static_cast<std::size_t>(code - kFirstLongCode)];
  return *std::ranges::find(options, static_cast<char>(code), &Option::letter);
}

[[noreturn]] void refuse_option(int code, std::string_view word, const Options& options) {
  if (code == ':') refuse("{} needs a value", spelling(option_for(optopt, options), optopt >= kFirstLongCode));
  if (optopt >= kFirstLongCode) refuse("{} takes no value", spelling(option_for(optopt, options), true));
  if (optopt != 0) refuse("there is no option -{}", static_cast<char>(optopt));
  refuse("the option {} is unknown or ambiguous", word.substr(0, word.find('=')));
}

}  // namespace

std::vector<std::string> apply_options(std::vector<std::string> arguments, const Options& options) {
  std::string letters = "-:";
  std::vector<option> long_options;
  for (int code = kFirstLongCode; const Option& known : options) {
    const bool has_value = !known.value_name.empty();
    if (known.letter != 0) letters.append(1, known.letter).append(has_value ? ":" : "");
    if (!known.name.empty())
      long_options.push_back({known.name.data(), has_value ? required_argument : no_argument, nullptr, code});
    ++code;
  }
  long_options.push_back({});

  arguments.insert(arguments.begin(), "faro");
  std::vector<char*> words;
  words.reserve(arguments.size());
  for (std::string& argument : arguments) words.push_back(argument.data());

  std::vector<std::string> operands;
  optind = 0;
  for (int code = 0; (code = getopt_long(static_cast<int>(words.size()), words.data(), letters.c_str(),
                                         long_options.data(), nullptr)) != -1;) {
    if (code == kOperandCode) {
      operands.emplace_back(optarg);
      continue;
    }
    if (code == '?' || code == ':') refuse_option(code, words[static_cast<std::size_t>(optind - 1)], options);
    const Option& given = option_for(code, options);
    try {
      given.apply(optarg != nullptr ? optarg : "");
    } catch (const Error& error) {
      refuse("{}: {}", spelling(given, code >= kFirstLongCode), error.what());
    }
  }
  operands.insert(operands.end(), words.begin() + optind, words.end());
  return operands;
}

std::uint64_t parse_number(std::string_view text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < least || number > most) {
    refuse("'{}' is not a whole number from {} to {}", text, least, most);
  }
  return number;
}

char parse_separator(std::string_view text) {
  if (text == "\\t") return '\t';
  if (text == "\\0") return '\0';
  if (text.size() != 1) refuse("the separator must be one byte, and '{}' is {}", text, text.size());
  return text.front();
}

}  // namespace faro::tool
