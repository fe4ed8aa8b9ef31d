// A query is mended and parsed, or else refused as the user's fault. A message can be made for any place in it.
#include "fuzzer.hpp"
#include "sql/query_text.hpp"

namespace faro::test {

void fuzz(std::string_view input) {
  try {
    const detail::QueryText text(input, input.size() % 2 == 0 ? "" : "SELECT ");
    if (text.statements().empty()) return;
    const auto place = static_cast<int>(input.size() / 2);
    static_cast<void>(text.item_at(place));
    text.refuse(place, "a fault");
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::kBadUsage);
  }
}

}  // namespace faro::test
