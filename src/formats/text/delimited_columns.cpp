#include <cmath>

#include "base/errors.hpp"
#include "columns/parse_value.hpp"
#include "formats/text/field_finder.hpp"
#include "formats/text/field_parser.hpp"
#include "formats/text/plain_fields.hpp"

namespace faro::detail {
namespace {

class DelimitedFinder final : public FieldFinder {
 public:
  DelimitedFinder(Schema schema, const std::vector<std::size_t>& columns)
      : schema_(std::move(schema)),
        parser_(make_delimited_parser(schema_)),
        width_(columns.size()),
        starts_(width_ + kMatchedBytes + 2) {
    for (std::size_t field = 0; field < width_; ++field) {
      if (columns[field] != kUnwanted) wanted_.emplace_back(field, columns[field]);
    }
  }

  void find(std::string_view text, std::span<std::string_view* const> fields, std::size_t row, Arena& arena) override {
    if (!split_plainly(text)) return parse(text, fields, row, arena);
    for (const auto& [field, column] : wanted_)
      fields[column][row] = {text.data() + starts_[field], starts_[field + 1] - 1 - starts_[field]};
  }

 private:
  /// False unless the record has no quotes, and as many fields as there are columns.
  bool split_plainly(std::string_view text) {
    const Format& format = schema_.format();
    if (format.splits_at_blanks) return false;
    const char separator = format.separator;
    std::uint32_t* next = starts_.data() + 1;
    const std::uint32_t* const last = starts_.data() + width_;
    unsigned quotes = 0;
    for (std::size_t at = 0; at < text.size() && next <= last; at += kMatchedBytes) {
      const auto block = load<TextBlock>(text.data() + at);
      const unsigned inside = (1U << std::min(text.size() - at, kMatchedBytes)) - 1;
      quotes |= match_bytes(block, '"') & inside;
      for (unsigned bits = match_bytes(block, separator) & inside; bits != 0; bits &= bits - 1)
        *next++ = static_cast<std::uint32_t>(at + 1) + static_cast<std::uint32_t>(std::countr_zero(bits));
    }
    *next = static_cast<std::uint32_t>(text.size() + 1);
    return next == last && (quotes == 0 || format.kind != Format::Kind::kCsv);
  }

  void parse(std::string_view text, std::span<std::string_view* const> fields, std::size_t row, Arena& arena) {
    parser_->parse(text);
    for (std::size_t surplus = width_; !schema_.head().header && surplus < parser_->count(); ++surplus) {
      if (parser_->find(surplus).value_or("").empty()) continue;
      throw BadRecord(
          fmt::format("the record {} has {} fields, but the first has {}", excerpt(text), parser_->count(), width_));
    }
    for (const auto& [field, column] : wanted_) {
      const std::optional<std::string_view> raw = parser_->find(field);
      if (!raw) {
        throw BadRecord(fmt::format("the record {} has no field {}{}", excerpt(text),
                                    schema_.head().header ? schema_.names()[field] : std::to_string(field + 1),
                                    parser_->hint()));
      }
      const std::string_view value = parser_->decode(*raw);
      fields[column][row] = value.size() + 2 >= raw->size() ? value : arena.copy(value);
    }
  }

  const Schema schema_;
  const std::unique_ptr<FieldParser> parser_;
  const std::size_t width_;
  /// Each field that is wanted, and its column.
  std::vector<std::pair<std::size_t, std::size_t>> wanted_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace

std::unique_ptr<FieldFinder> make_delimited_finder(Schema schema, const std::vector<std::size_t>& columns) {
  return std::make_unique<DelimitedFinder>(std::move(schema), columns);
}

Column read_fields(std::span<std::string_view> fields, const DataType& type, const ValueRules& rules, Arena& arena,
                   const RejectField& reject) {
  const bool is_text = type.physical() == Physical::kString;
  Column texts{is_text ? &type : &kTextType, fields.size(), fields.data()};
  for (std::size_t row = 0; row < fields.size(); ++row) {
    std::string_view& field = fields[row];
    if (!rules.nulls.empty() && (is_text ? rules.is_null(field) : rules.is_missing_number(field))) field = {};
    if (field.empty()) texts.set_null(row, arena);
    if (std::string room; rules.has_decimal_comma && type.is_number())
      field = arena.copy(rules.with_point(field, room));
  }
  if (is_text) return texts;

  Column column = parse_column(texts, type, arena, [&](const Column&, std::size_t row) {
    if (!rules.is_missing_number(fields[row])) reject(row, fields[row]);
    return false;
  });
  for (std::size_t row = 0; type.is_floating() && row < fields.size(); ++row) {
    if (!std::isnan(column.as<double>()[row])) continue;
    column.as<double>()[row] = 0;
    column.set_null(row, arena);
  }
  return column;
}

}  // namespace faro::detail
