#include "ordering/line_order.hpp"

#include "ordering/numeric_key.hpp"

namespace faro::tool {

void LineOrder::write_key(std::string_view line, KeyWriter& key) const {
  for (const KeyDefinition& definition : keys) {
    const std::string_view text = definition.find_in(line, separator);
    if (definition.flags.numeric) {
      add_numeric_key(text, definition.flags.reverse, key);
    } else if (definition.flags.reverse) {
      key.add(descending(text));
    } else if (&definition == &keys.back() && last_resort == LastResort::kNone) {
      key.add_raw(text);
    } else {
      key.add(text);
    }
  }
  if (last_resort == LastResort::kAscending) key.add_raw(line);
  if (last_resort == LastResort::kDescending) key.add(descending(line));
}

}  // namespace faro::tool
