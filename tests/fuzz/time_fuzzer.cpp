// Whatever is read as a time must print as it was written.
#include "fuzzer.hpp"
#include "tables/iso_time.hpp"

namespace faro::test {

void fuzz(std::string_view input) {
  const std::optional<tool::IsoTime> time = tool::IsoTime::parse(input);
  if (!time) return;
  tool::Buffer text;
  time->print(text);
  require(tool::view_of(text) == input);
}

}  // namespace faro::test
