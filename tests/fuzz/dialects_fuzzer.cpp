// In each dialect, the fields of a record survive being written again, and being moved to another order.
#include <numeric>
#include <string>
#include <vector>

#include "faro/record.hpp"
#include "formats/csv/csv_syntax.hpp"
#include "formats/text/column_order.hpp"
#include "fuzzer.hpp"

namespace faro::test {
namespace {

std::vector<std::string> fields_of(const Format& format, std::string_view line) {
  return detail::Schema(format, {std::string(line)}).names();
}

}  // namespace

void fuzz(std::string_view input) {
  if (input.find_first_not_of(" \t") == std::string_view::npos || input.find('\r') != std::string_view::npos) return;
  Format escaped = Format::csv(detail::detect_separator(input, ','));
  escaped.escape = '\\';
  for (const Format& format : {Format::csv(','), escaped, Format::words()}) {
    std::vector<std::string> fields;
    try {
      fields = fields_of(format, input);
    } catch (const BadRecord&) {
      continue;
    }
    std::string line;
    for (const std::string& field : fields) {
      if (&field != fields.data()) line += format.separator;
      format.append_field(line, field);
    }
    require(fields_of(format, line) == fields);

    std::vector<std::uint32_t> reversed(fields.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    std::vector<char> room(input.size() + fields.size());
    char* const end = detail::ColumnMover(format).move(input, reversed, room.data());
    require(fields_of(format, {room.data(), end}) == std::vector(fields.rbegin(), fields.rend()));
  }
}

}  // namespace faro::test
