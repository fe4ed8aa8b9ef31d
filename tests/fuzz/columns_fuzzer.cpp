// Each line is a record of two columns, as CSV and as JSON. The type that a column's shape gives must hold every one of
// its values, and must not depend on their order or on how they were shared among tasks.
#include "columns/print_value.hpp"
#include "faro/record.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/text/field_finder.hpp"
#include "formats/text/shape.hpp"
#include "fuzzer.hpp"

namespace faro::test {
namespace {

using namespace detail;
using Fields = std::vector<std::string_view>;

/// The fields of the second column, from the lines that are good records.
Fields find_fields(std::string_view input, FieldFinder& finder, Arena& arena) {
  Fields found;
  while (!input.empty()) {
    const std::string_view line = arena.copy(input.substr(0, input.find_first_of("\r\n")));
    input.remove_prefix(std::min(line.size() + 1, input.size()));
    std::string_view first;
    std::string_view second;
    try {
      finder.find(line, std::array{&first, &second}, 0, arena);
      found.push_back(second);
    } catch (const BadRecord&) {
      continue;
    }
  }
  return found;
}

void check_column(Fields fields, bool is_json, Arena& arena) {
  const ValueRules rules;
  const auto add = [&](Shape& shape, std::size_t row) {
    if (!is_json) return shape.add_field(fields[row], rules);
    JsonScanner json(fields[row]);
    if (!fields[row].empty()) shape.add_json(json, rules, fields[row].data(), std::uint64_t{row} << 32U);
  };
  Shape whole;
  std::array<Shape, 2> halves;
  for (std::size_t row = 0; row < fields.size(); ++row) {
    add(whole, row);
    add(halves.at(row % 2), row);
  }
  halves[1].merge(halves[0]);
  const DataType type = whole.type();
  require(type == halves[1].type());
  const RejectField reject = [](std::size_t, std::string_view) { require(false); };
  const Column column = (is_json ? read_json_values : read_fields)(fields, type, rules, arena, reject);
  require(print_column(column, arena).size == fields.size());
}

}  // namespace

void fuzz(std::string_view input) {
  Arena arena;
  const Schema schema(Format::csv(','), {std::string("a,b")});
  check_column(find_fields(input, *make_delimited_finder(schema, {0, 1}), arena), false, arena);
  check_column(find_fields(input, *make_json_finder({"a", "b"}), arena), true, arena);
}

}  // namespace faro::test
