#include "tables/doubts.hpp"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "cli/bad_records.hpp"

namespace faro::tool {
namespace {

bool is_given_by_number(const Field& field) {
  return field.index() && field.label() == std::to_string(*field.index() + 1);
}

bool is_named_csv(std::string_view path) {
  return path.ends_with(".csv") || path.ends_with(".csv.gz") || path.ends_with(".csv.zst");
}

/// A spreadsheet pads a title with empty cells, to the width of the table.
bool looks_like_title(const std::vector<std::string>& names) {
  const auto unnamed = static_cast<std::size_t>(std::ranges::count(names, ""));
  return !names.empty() && names.back().empty() && 2 * unnamed >= names.size();
}

}  // namespace

std::optional<std::string> doubt_about(const std::vector<std::string>& paths, const TableKey& key,
                                       const Columns& columns, const FormatOptions& options) {
  if (std::ranges::none_of(key.fields(), is_given_by_number)) return std::nullopt;
  const std::vector<std::string>& names = columns.names();
  if (looks_like_title(names)) {
    return fmt::format("{}: the header is {}; if that is a title above the real one, give --skip-lines N",
                       paths.front(), excerpt(columns.header().value().text()));
  }
  if (columns.count() != 1 || options.separator()) return std::nullopt;
  const std::size_t other = names.empty() ? std::string::npos : names.front().find_first_of("\t;,|");
  if (other != std::string::npos) {
    const char separator = names.front()[other];
    return fmt::format("{}: the only column is {}; if that is several, give {}-t '{}'", paths.front(),
                       excerpt(names.front()), separator == ',' ? "--csv or " : "",
                       separator == '\t' ? "\\t" : std::string(1, separator));
  }
  const bool is_read_as_csv = options.format(FormatOptions::Plain::kTable).kind == Format::Kind::kCsv;
  if (is_read_as_csv || !is_named_csv(paths.front())) return std::nullopt;
  return fmt::format("{}: its first line has no tab, so it is one field; if the file is CSV, give --csv",
                     paths.front());
}

}  // namespace faro::tool
