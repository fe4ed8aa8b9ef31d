#include "cli/input_warnings.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <sstream>
#include <string_view>

#include "base/ascii.hpp"

namespace faro::tool {
namespace {

bool is_given_by_number(const Field& field) {
  return field.index() && field.label() == std::to_string(*field.index() + 1);
}

/// A spreadsheet pads a title with empty cells, to the width of the table.
bool looks_like_title(const std::vector<std::string>& names) {
  const auto unnamed = static_cast<std::size_t>(std::ranges::count(names, ""));
  return !names.empty() && names.back().empty() && 2 * unnamed >= names.size();
}

/// The header, if there is one, and the first records.
std::vector<std::string> first_lines_of(Input& input) {
  std::vector<std::string> lines = input.columns().first_lines();
  if (const std::optional<Record> header = input.columns().header()) lines.emplace(lines.begin(), header->text());
  return lines;
}

bool has_byte(std::string_view line, char byte) { return detail::trimmed(line).find(byte) != std::string_view::npos; }

/// For an input of one column whose separator no option gave: the common one that most of its first lines have.
std::optional<char> other_separator(Input& input) {
  if (input.columns().count() != 1 || input.options().gives_separator()) return std::nullopt;
  const std::vector<std::string> lines = first_lines_of(input);
  const auto lines_with = [&](char byte) {
    return std::ranges::count_if(lines, [byte](const std::string& line) { return has_byte(line, byte); });
  };
  const bool is_csv = input.kind() == Format::Kind::kCsv;
  const char likeliest = std::ranges::max(is_csv ? std::string_view("\t;|") : std::string_view(",;| "), {}, lines_with);
  const bool is_in_first = lines_with(likeliest) != 0 && (!is_csv || has_byte(lines.front(), likeliest));
  return is_in_first && (is_csv || lines_with('\t') == 0) ? std::optional(likeliest) : std::nullopt;
}

/// Whether the key has the byte in any of the first lines. One that is not a single column's number is taken to be the
/// line.
bool key_has_byte(Input& input, const std::string& key, char byte) {
  std::size_t number = 0;
  const bool is_one_column =
      std::from_chars(key.data(), key.data() + key.size(), number).ptr == key.data() + key.size();
  return std::ranges::any_of(first_lines_of(input), [&](const std::string& line) {
    std::istringstream fields(line);
    std::string field = line;
    for (std::size_t column = 0; is_one_column && column < number; ++column) std::getline(fields, field, '\t');
    return has_byte(field, byte);
  });
}

std::string describe_separator(Input& input, char separator) {
  const std::vector<std::string> lines = first_lines_of(input);
  const std::string& line =
      *std::ranges::find_if(lines, [=](const std::string& text) { return has_byte(text, separator); });
  const std::string option = separator == '\t' ? "-t '\\t'" : fmt::format("-t '{}'", separator);
  const std::string advice = separator == ' ' ? "-W" : separator == ',' ? "--csv or " + option : option;
  const bool is_csv = input.kind() == Format::Kind::kCsv;
  return fmt::format("{}: {} has no {}, so it is one field; if it is several, give {}", input.name(), excerpt(line),
                     is_csv ? "comma" : "tab", advice);
}

}  // namespace

std::optional<std::string> input_warning(Input& input, const RecordKey& key) {
  if (std::ranges::none_of(key.fields(), is_given_by_number)) return std::nullopt;
  if (looks_like_title(input.columns().names())) {
    return fmt::format("{}: the header is {}; if that is a title above the real one, give --skip-lines N", input.name(),
                       excerpt(input.columns().header().value().text()));
  }
  const std::optional<char> separator = other_separator(input);
  return separator ? std::optional(describe_separator(input, *separator)) : std::nullopt;
}

void require_join_separator(std::vector<Input>& inputs, const std::vector<std::string>& keys) {
  for (std::size_t side = 0; side < inputs.size(); ++side) {
    Input& input = inputs.at(side);
    const std::size_t other_side = side == 0 ? 1 : 0;
    Input& other = inputs.at(other_side);
    const std::optional<char> separator = input.kind() == Format::Kind::kTable ? other_separator(input) : std::nullopt;
    if (!separator) continue;
    // Beside a real table, it may be a list of keys such as "New York". Then some lack the byte, or the table's have
    // it.
    const auto has_separator = [&](const std::string& line) { return has_byte(line, *separator); };
    const bool may_be_keys = !std::ranges::all_of(first_lines_of(input), has_separator) ||
                             key_has_byte(other, keys.at(other_side), *separator);
    if (other.columns().count() > 1 && may_be_keys) continue;
    refuse("{}, or else -t '\\t'", describe_separator(input, *separator));
  }
}

}  // namespace faro::tool
