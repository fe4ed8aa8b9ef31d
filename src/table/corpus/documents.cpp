#include "table/corpus/documents.hpp"

#include "columns/print_value.hpp"
#include "formats/json/json_syntax.hpp"
#include "table/expressions/cast.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

void append_values(JsonScanner& json, ByteWriter& out) {
  if (json.peek() == '{' || json.peek() == '[')
    return json.take_children([&](std::string_view /*name*/) { append_values(json, out); });
  const std::string_view value = json.take_value();
  std::string room;
  if (value != "null") out.append(value.starts_with('"') ? json_string_value(value, room) : value);
  out.append_bits(' ');
}

}  // namespace

void append_json_values(std::string_view json, ByteWriter& out) {
  JsonScanner scanner(json);
  append_values(scanner, out);
}

Expr words_of(const Expr& value) {
  if (!value->type.is_nested()) return cast(value, kTextType);
  return Invocation{"words", {cast(value, kTextType)}}.each_row<std::string_view, std::string_view>(
      kTextType, [](std::string_view json, Arena& arena) {
        ArenaWriter out(arena);
        if (!json.empty()) append_json_values(json, out);
        return out.take();
      });
}

}  // namespace faro::detail
