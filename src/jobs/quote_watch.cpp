#include "jobs/quote_watch.hpp"

#include <fmt/format.h>

#include <cstddef>

namespace faro::detail {

void QuoteWatch::look_at(const Record& record) {
  const std::string_view text = record.bytes();
  for (std::size_t at = text.find('"'); at != std::string_view::npos && !has_warned_; at = text.find('"', at + 1)) {
    if ((at != 0 && text[at - 1] != separator_) || has_warned_.exchange(true)) continue;
    warn_(fmt::format("{}: a field starts with a quote, which is read as text; if the file is CSV, give --csv",
                      record.origin()));
  }
}

}  // namespace faro::detail
