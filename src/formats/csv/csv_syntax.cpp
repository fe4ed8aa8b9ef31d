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

/// Whether the byte at `at`, inside quotes, escapes the next. A doubled quote is understood whatever the escape is.
bool starts_escape(const Format& format, std::string_view text, std::size_t at) {
  if (at + 1 >= text.size()) return false;
  return text[at] == '"' ? text[at + 1] == '"' : text[at] == format.escape && format.needs_escape(text[at + 1]);
}

std::size_t find_unescaped_quote(const Format& format, std::string_view text, std::size_t from) {
  for (std::size_t at = from; at < text.size(); ++at) {
    if (starts_escape(format, text, at)) {
      ++at;
    } else if (text[at] == '"') {
      return at;
    }
  }
  return kNone;
}

}  // namespace

std::size_t find_closing_quote(const Format& format, std::string_view text, std::size_t from) {
  if (format.escape != '"') return find_unescaped_quote(format, text, from);
  std::size_t quote = text.find('"', from);
  while (quote != kNone && quote + 1 < text.size() && text[quote + 1] == '"') quote = text.find('"', quote + 2);
  return quote;
}

bool ends_in_quotes(const Format& format, std::string_view line, bool starts_in_quotes) {
  if (!starts_in_quotes && is_comment(format, line)) return false;
  bool in_quotes = starts_in_quotes;
  for (std::size_t from = 0;; in_quotes = !in_quotes) {
    const std::size_t quote =
        in_quotes ? find_closing_quote(format, line, from) : find_opening_quote(line, from, format.separator);
    if (quote == kNone) return in_quotes;
    from = quote + 1;
  }
}

char* copy_unquoted(const Format& format, std::string_view inside, char* into) {
  for (std::size_t at = 0; at < inside.size(); ++at) {
    if (starts_escape(format, inside, at)) ++at;
    *into++ = inside[at];
  }
  return into;
}

char detect_separator(std::string_view header, char usual) {
  std::string found;
  bool in_quotes = false;
  for (const char byte : header) {
    if (byte == '"') in_quotes = !in_quotes;
    if (in_quotes) continue;
    if (byte == usual) return usual;
    if (kCommonSeparators.find(byte) != kNone && found.find(byte) == kNone) found += byte;
  }
  return found.size() == 1 ? found.front() : usual;
}

std::string_view escape_hint(const Format& format, std::string_view text) {
  const bool may_be_escaped = format.kind == Format::Kind::kCsv && format.escape == '"' && text.find("\\\"") != kNone;
  return may_be_escaped ? "; if a backslash escapes quotes, as in Spark's CSV, give --escape '\\'" : "";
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
  for (const char byte : value) {
    if (needs_escape(byte)) line += escape;
    line += byte;
  }
  line += '"';
}

}  // namespace faro
