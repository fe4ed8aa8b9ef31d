#include "cli/command_line.hpp"

#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/wording.hpp"
#include "faro/settings.hpp"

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

[[noreturn]] void refuse_long_name(std::string_view word, const Options& options) {
  std::vector<std::string> names;
  std::string completions;
  for (const Option& option : options) {
    if (option.name.empty()) continue;
    names.push_back(spelling(option, true));
    if (names.back().starts_with(word)) completions += (completions.empty() ? "" : " or ") + names.back();
  }
  if (!completions.empty()) refuse("the option {} is ambiguous: it could be {}", word, completions);
  refuse("there is no option {}{}", word, suggestion(word, names));
}

[[noreturn]] void refuse_option(int code, std::string_view word, const Options& options) {
  if (code == ':') refuse("{} needs a value", spelling(option_for(optopt, options), optopt >= kFirstLongCode));
  if (optopt >= kFirstLongCode) refuse("{} takes no value", spelling(option_for(optopt, options), true));
  if (optopt != 0) refuse("there is no option -{}", static_cast<char>(optopt));
  refuse_long_name(word.substr(0, word.find('=')), options);
}

}  // namespace

std::vector<std::string> apply_options(std::vector<std::string> arguments, const Options& options) {
  std::string letters = "-:";
  std::vector<option> long_options;
  for (int code = kFirstLongCode; const Option& known : options) {
    if (known.letter != 0) letters.append(1, known.letter).append(known.needs_value() ? ":" : "");
    const int argument = known.needs_value() ? required_argument : optional_argument;
    if (!known.name.empty())
      long_options.push_back({known.name.data(), known.value_name.empty() ? no_argument : argument, nullptr, code});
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

std::uint64_t parse_buffer_size(std::string_view text) {
  if (text.ends_with('%')) {
    const auto memory_bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return memory_bytes / 100 * parse_number(text.substr(0, text.size() - 1), 0, 1000);
  }
  const bool has_unit = text.find_first_not_of("0123456789.") != std::string_view::npos;
  return parse_size(fmt::format("{}{}", text, has_unit || text.empty() ? "" : "K"));
}

Option refused_option(char letter, std::string_view name, std::string_view value_name, std::string_view reason) {
  return {letter,
          name,
          value_name,
          reason,
          [reason](std::string_view) { refuse("not supported: {}", reason); },
          Option::Listing::kHidden};
}

char parse_separator(std::string_view text) {
  if (text == "\\t") return '\t';
  if (text == "\\0") return '\0';
  if (text.size() != 1) refuse("the separator must be one byte, and '{}' is {}", text, text.size());
  return text.front();
}

}  // namespace faro::tool
