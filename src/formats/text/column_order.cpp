#include "formats/text/column_order.hpp"

#include <algorithm>
#include <numeric>

#include "base/errors.hpp"
#include "faro/record.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

std::vector<std::uint32_t> columns_by_name(const std::vector<std::string>& names) {
  std::vector<std::uint32_t> columns(names.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::stable_sort(columns.begin(), columns.end(),
                   [&](std::uint32_t left, std::uint32_t right) { return names[left] < names[right]; });
  return columns;
}

}  // namespace

std::optional<std::vector<std::uint32_t>> match_columns(const std::vector<std::string>& wanted,
                                                        const std::vector<std::string>& found) {
  if (wanted.size() != found.size()) return std::nullopt;
  const std::vector<std::uint32_t> targets = columns_by_name(wanted);
  const std::vector<std::uint32_t> sources = columns_by_name(found);
  std::vector<std::uint32_t> order(wanted.size());
  for (std::size_t index = 0; index < order.size(); ++index) {
    if (wanted[targets[index]] != found[sources[index]]) return std::nullopt;
    order[targets[index]] = sources[index];
  }
  return order;
}

char* ColumnMover::move(std::string_view record, std::span<const std::uint32_t> order, char* into) {
  const Format& format = schema_.format();
  try {
    parser_->parse(without_cr(format, record));
  } catch (const BadRecord&) {
    return std::ranges::copy(record, into).out;
  }
  fields_.clear();
  while (fields_.size() < order.size()) {
    const std::optional<std::string_view> field = parser_->find(fields_.size());
    if (!field) break;
    fields_.push_back(*field);
  }
  if (format.splits_at_blanks && fields_.size() < order.size()) {
    throw BadRecord(
        fmt::format("the record {} has fewer fields than its header, so they cannot be put in the first file's order",
                    excerpt(record)));
  }
  // Any fields beyond the header's, and the CR.
  const std::string_view rest(fields_.back().data() + fields_.back().size(), record.data() + record.size());
  fields_.resize(order.size());
  for (const std::uint32_t& column : order) {
    if (&column != order.data()) *into++ = format.separator;
    into = std::ranges::copy(fields_[column], into).out;
  }
  return std::ranges::copy(rest, into).out;
}

}  // namespace faro::detail
