#include "tables/lines.hpp"

#include <algorithm>
#include <utility>

namespace faro::tool {
namespace {

void drop_place(const PlacedPart& part, Emit<LinePart>& emit) {
  emit(std::string_view(part.second).substr(0, part.second.size() - 1), part.second.back() != 0);
}

/// Unlike sort_by(), a RangePartitioner keeps equal keys, and so the parts of a line, in one partition.
Dataset<LinePart> in_order(const Dataset<PlacedPart>& parts) {
  return parts.repartition_and_sort(RangePartitioner{}).flat_map<LinePart>(&drop_place);
}

Dataset<LinePart> in_order(const Dataset<LinePart>& parts) { return parts; }

}  // namespace

void Line::place_at(std::string_view order) {
  place_ = order;
  // Each part repeats the place, so a long place takes long parts, though not so long as to strain the cap.
  constexpr std::size_t kMostPlacePerText = 8;
  if (place_.size() / kMostPlacePerText <= part_bytes_) return;
  part_bytes_ = place_.size() / kMostPlacePerText;
  text_.reserve(part_bytes_ + kInlineBufferBytes);
}

void Line::place_at_key(const TableKey& table_key, std::string_view key) {
  if (table_key.is_own_order()) return place_at(key);
  table_key.append_order(key, place_room_);
  place_at(view_of(place_room_));
}

void Line::pass_on(bool ends_line) {
  if (sink_.parts != nullptr) return (*sink_.parts)(view_of(text_), ends_line);
  text_.push_back(ends_line ? 1 : 0);
  (*sink_.placed_parts)(place_, view_of(text_));
}

void Line::add_in_parts(std::string_view text) {
  while (text_.size() + text.size() > part_bytes_) {
    const std::string_view head = text.substr(0, part_bytes_ - std::min(part_bytes_, text_.size()));
    text_.append(head);
    text.remove_prefix(head.size());
    pass_on(false);
    text_.clear();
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
  if (text_.size() == 0 && !has_parts_ && style_.is_csv()) add("\"\"");
  pass_on(true);
}

void write_lines(const Lines& lines, const LineStyle& style, std::string header, const std::string& path,
                 WriteOptions options) {
  options.terminator = style.format.terminator;
  options.header = std::move(header);
  std::visit([](const auto& parts) { return in_order(parts); }, lines).write_lines(path, options);
}

}  // namespace faro::tool
