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
  const Format& format = style_.format;
  while (true) {
    const std::string_view plain(text.begin(),
                                 std::ranges::find_if(text, [&](char byte) { return format.needs_escape(byte); }));
    add(plain);
    if (plain.size() == text.size()) return;
    add(format.escape);
    add(text.substr(plain.size(), 1));
    text.remove_prefix(plain.size() + 1);
  }
}

void Line::add_with_comma(const Decimal& number) {
  Buffer text;
  number.print(text);
  std::ranges::replace(text, '.', ',');
  if (!style_.is_csv() && style_.format.separator == ',' && std::ranges::count(text, ',') != 0) {
    refuse("{} cannot be written between commas without quotes: give --csv", excerpt(view_of(text)));
  }
  add_field(view_of(text));
}

void Line::add_json(std::string_view json) {
  // In UTF-8's scheme, the surrogates are ED A0 80 to ED BF BF.
  for (std::size_t at = json.find('\xed'); at != std::string_view::npos && at + 2 < json.size();
       at = json.find('\xed')) {
    const auto second = static_cast<unsigned char>(json[at + 1]);
    const auto third = static_cast<unsigned char>(json[at + 2]);
    const bool is_surrogate = (second & 0xE0U) == 0xA0 && (third & 0xC0U) == 0x80;
    add(json.substr(0, is_surrogate ? at : at + 1));
    if (is_surrogate) add(fmt::format("\\u{:04x}", 0xD000U | (second & 0x3FU) << 6U | (third & 0x3FU)));
    json.remove_prefix(at + (is_surrogate ? 3 : 1));
  }
  add(json);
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
  options.extension = style.is_csv() ? ".csv" : style.is_json() ? ".jsonl" : "";
  std::visit([](const auto& parts) { return in_order(parts); }, lines).write_lines(path, options);
}

}  // namespace faro::tool
