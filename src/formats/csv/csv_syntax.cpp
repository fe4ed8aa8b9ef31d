#include "formats/csv/csv_syntax.hpp"

#include <algorithm>

#include "formats/text/text_rules.hpp"

namespace faro {
namespace detail {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

std::size_t find_opening_quote(std::string_view line, std::size_t from, char separator) {
  std::size_t quote = line.find('"', from);
  while (quote != kNone && quote != 0 && line[quote - 1] != separator) quote = line.find('"', quote + 1);
  return quote;
}

}  // namespace

std::size_t find_closing_quote(std::string_view text, std::size_t from) {
  std::size_t quote = text.find('"', from);
  while (quote != kNone && quote + 1 < text.size() && text[quote + 1] == '"') quote = text.find('"', quote + 2);
  return quote;
}

bool ends_in_quotes(const Format& format, std::string_view line, bool starts_in_quotes) {
  if (!starts_in_quotes && is_comment(format, line)) return false;
  bool in_quotes = starts_in_quotes;
  for (std::size_t from = 0;; in_quotes = !in_quotes) {
    const std::size_t quote =
        in_quotes ? find_closing_quote(line, from) : find_opening_quote(line, from, format.separator);
    if (quote == kNone) return in_quotes;
    from = quote + 1;
  }
}

char* copy_unquoted(std::string_view inside, char* into) {
  for (std::size_t at = 0; at < inside.size(); ++at) {
    *into++ = inside[at];
    if (inside[at] == '"') ++at;
  }
  return into;
}

}  // namespace detail

bool Format::needs_quotes(std::string_view value) const {
  const auto is_special = [this](char byte) {
    return byte == separator || byte == terminator || byte == '"' || byte == '\n' || byte == '\r';
  };
  return kind == Kind::kCsv && (std::ranges::any_of(value, is_special) || detail::is_comment(*this, value));
}

void Format::append_field(std::string& line, std::string_view value) const {
  if (!needs_quotes(value)) {
    line += value;
    return;
  }
  line += '"';
  for (const char byte : value) line.append(byte == '"' ? 2 : 1, byte);
  line += '"';
}

}  // namespace faro
