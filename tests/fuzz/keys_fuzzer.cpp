// The input is a `-k`, a separator and two records, a line each. A key must be refused by name, or lie inside its
// record, and `r` must exactly reverse the order of the two.
#include <optional>
#include <string>

#include "faro/error.hpp"
#include "formats/ordering/key_definition.hpp"
#include "formats/ordering/text_key.hpp"
#include "fuzzer.hpp"

namespace faro::test {
namespace {

std::string_view take_line(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

std::string encoded_key(const detail::KeyDefinition& key, std::optional<char> separator, std::string_view record) {
  const std::string_view text = key.find_in(record, separator);
  require(text.begin() >= record.begin() && text.end() <= record.end());
  detail::StringWriter bytes;
  KeyWriter writer(bytes, record);
  detail::add_text_key(text, key.flags, writer);
  return std::string(bytes.view());
}

}  // namespace

void fuzz(std::string_view input) {
  const std::string_view definition = take_line(input);
  const std::string_view mark = take_line(input);
  const std::optional<char> separator = mark.empty() ? std::nullopt : std::optional(mark.front());
  const std::string_view first = take_line(input);
  const std::string_view second = take_line(input);

  detail::KeyDefinition key;
  try {
    if (detail::NamedKey::parse(definition, mark.size() > 1)) return;
    key = detail::KeyDefinition::parse(definition);
    key.flags.check_compatible();
  } catch (const Error&) {
    return;
  }
  const auto order = encoded_key(key, separator, first) <=> encoded_key(key, separator, second);
  key.flags.reverse = !key.flags.reverse;
  require(order == (encoded_key(key, separator, second) <=> encoded_key(key, separator, first)));
}

}  // namespace faro::test
