#include "base/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/ascii.hpp"

namespace faro::detail {
namespace {

/// The fewest insertions, deletions, changes and swaps of neighbours that turn one word into the other.
std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t i = 1; i <= left.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= right.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1];
      if (swapped) row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 60);
  while (size != 0 && size < text.size() && continues_character(text[size])) --size;
  std::string shown = "'";
  for (const char byte : text.substr(0, size)) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= ' ' && code != 0x7F) {
      shown += byte;
    } else {
      shown += byte == '\t' ? "\\t" : byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : fmt::format("\\x{:02x}", code);
    }
  }
  return shown + (size < text.size() ? "...'" : "'");
}

std::string suggestion(std::string_view word, const std::vector<std::string>& names) {
  std::string best;
  std::size_t least = std::clamp<std::size_t>(word.size() / 3, 1, 3) + 1;
  for (const std::string& name : names) {
    // As "shuf" for "shuffle", or "groupby" for "group".
    const bool shares_start = word.size() > 3 && (name.starts_with(word) || word.starts_with(name));
    const std::size_t distance = shares_start ? 1 : edit_distance(word, name);
    if (distance >= least) continue;
    least = distance;
    best = name;
  }
  return best.empty() ? "" : fmt::format(" (did you mean {}?)", best);
}

}  // namespace faro::detail
