// Whatever another parser accepts must be accepted, and a canonical spelling must be final. The first line is a path.
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "faro/record.hpp"
#include "formats/json/json_syntax.hpp"
#include "formats/text/schema.hpp"
#include "fuzzer.hpp"

namespace faro::test {

void fuzz(std::string_view input) {
  const std::size_t newline = input.find('\n');
  const std::string_view text = input.substr(newline + 1);
  const Field whole(".");
  const detail::Schema schema(Format::jsonl());
  Record record;
  detail::RecordAccess::set_schema(record, &schema);
  detail::RecordAccess::borrow(record, text);
  try {
    static_cast<void>(record.field(whole));
  } catch (const BadRecord&) {
    // The other parser passes over a BOM, and stops at a NUL.
    const bool is_exempt =
        text.size() > Format::kDeepestJson || text.starts_with('\xef') || text.find('\0') != std::string_view::npos;
    return require(is_exempt || !nlohmann::json::accept(text));
  }
  try {
    const std::string canonical(
        record.canonical_field(newline != std::string_view::npos ? input.substr(0, newline) : "."));
    detail::RecordAccess::borrow(record, canonical);
    require(record.canonical_field(whole) == canonical);
  } catch (const Error&) {
    // The path is malformed or leads nowhere, or an exponent is too large.
  }
}

}  // namespace faro::test
