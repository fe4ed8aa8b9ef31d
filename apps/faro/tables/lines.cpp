#include "tables/lines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

namespace faro::tool {
namespace {

/// A part of a line that is to be sorted starts with the size of its place, and then the place.
using PlaceSize = std::uint32_t;
/// The text of a part, and then a byte that says whether it ends its line.
using PlacedPart = std::pair<std::string, std::string>;

void split_off_place(const LinePart& part, Emit<PlacedPart>& emit) {
  PlaceSize size = 0;
  std::memcpy(&size, part.first.data(), sizeof size);
  const std::string_view rest = std::string_view(part.first).substr(sizeof size);
  Buffer text;
  text.append(rest.substr(size));
  text.push_back(part.second ? 1 : 0);
  emit(rest.substr(0, size), view_of(text));
}

void drop_place(const PlacedPart& part, Emit<LinePart>& emit) {
  emit(std::string_view(part.second).substr(0, part.second.size() - 1), part.second.back() != 0);
}

/// Unlike sort_by(), a RangePartitioner keeps equal keys, and so the parts of a line, in one partition.
Dataset<LinePart> sorted(const Dataset<LinePart>& lines) {
  return lines.flat_map<PlacedPart>(&split_off_place)
      .repartition_and_sort(RangePartitioner{})
      .flat_map<LinePart>(&drop_place);
}

}  // namespace

void Line::place_at(std::string_view order) {
  if (!style_.is_sorted) return;
  text_.append(std::bit_cast<std::array<char, sizeof(PlaceSize)>>(static_cast<PlaceSize>(order.size())));
  text_.append(order);
  place_bytes_ = text_.size();
  part_bytes_ = std::max(part_bytes_, 2 * place_bytes_);
}

void Line::place_at_key(const TableKey& table_key, std::string_view key) {
  if (table_key.is_own_order()) return place_at(key);
  Buffer order;
  table_key.append_order(key, order);
  place_at(view_of(order));
}

void Line::add_in_parts(std::string_view text) {
  while (text_.size() + text.size() > part_bytes_) {
    const std::string_view head = text.substr(0, part_bytes_ - std::min(part_bytes_, text_.size()));
    text_.append(head);
    text.remove_prefix(head.size());
    emit_(view_of(text_), false);
    text_.resize(place_bytes_);
    has_parts_ = true;
  }
  text_.append(text);
}

void Line::add_csv_field(std::string_view value) {
  if (!style_.format.needs_quotes(value)) return add(value);
  add('"');
  add_quoted(value);
  add('"');
}

void Line::add_quoted(std::string_view text) {
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    add(text.substr(0, quote + 1));
    add('"');
    text.remove_prefix(quote + 1);
  }
  add(text);
}

void Line::end() {
  // A blank line would be no row.
  if (text_.size() == place_bytes_ && !has_parts_ && style_.is_csv()) add("\"\"");
  emit_(view_of(text_), true);
}

void write_lines(const Dataset<LinePart>& lines, const LineStyle& style, std::string header, const std::string& path,
                 WriteOptions options) {
  options.terminator = style.format.terminator;
  options.header = std::move(header);
  (style.is_sorted ? sorted(lines) : lines).write_lines(path, options);
}

}  // namespace faro::tool
