// Whatever is read as a time must print as it was written.
#include "columns/parse_value.hpp"
#include "fuzzer.hpp"

namespace faro::test {

void fuzz(std::string_view input) {
  if (const std::optional<detail::IsoTime> time = detail::IsoTime::parse(input)) require(time->text() == input);
}

}  // namespace faro::test
