#include "jobs/line_writer.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/wording.hpp"
#include "columns/print_value.hpp"

namespace faro::detail {

void LineWriter::add_whole(std::int64_t number) {
  out_.append_in_place<kMostPrintedBytes>([number](char* at) { return print_integer(at, number); });
  is_empty_ = false;
}

void LineWriter::add_number(std::string text) {
  if (!style_.has_decimal_comma) return add(text);
  std::ranges::replace(text, '.', ',');
  if (!style_.is_csv() && style_.format.separator == ',' && text.find(',') != std::string::npos)
    fail(kBadUsage, "{} cannot be written between commas without quotes: give --csv", excerpt(text));
  add_field(text);
}

void LineWriter::add_in_quotes(std::string_view value) {
  add('"');
  add_quoted(value);
  add('"');
}

void LineWriter::add_quoted(std::string_view text) {
  const Format& format = style_.format;
  while (true) {
    const std::string_view plain(text.begin(),
                                 std::ranges::find_if(text, [&](char byte) { return format.needs_escape(byte); }));
    add(plain);
    if (plain.size() == text.size()) return;
    add(format.escape);
    add(text[plain.size()]);
    text.remove_prefix(plain.size() + 1);
  }
}

void LineWriter::add_json(std::string_view json) {
  is_empty_ = false;
  for (std::size_t at = json.find(kSurrogateLead); at != std::string_view::npos; at = json.find(kSurrogateLead)) {
    add(json.substr(0, at));
    json.remove_prefix(at);
    print_json_escape(json, out_);
  }
  add(json);
}

}  // namespace faro::detail
