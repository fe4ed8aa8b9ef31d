#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/errors.hpp"
#include "faro/record.hpp"
#include "formats/csv/csv_syntax.hpp"
#include "formats/text/field_name.hpp"
#include "formats/text/field_parser.hpp"
#include "formats/text/schema.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kBlanks = " \t";

/// Splits a record only as far as it is asked to, unless it has quotes to check.
class DelimitedParser final : public FieldParser {
 public:
  explicit DelimitedParser(const Schema& schema)
      : schema_(schema),
        format_(schema.format()),
        most_fields_(is_tabular(format_) && schema.head().header ? schema.head().columns : 0) {}

  std::optional<std::string_view> find(const Field& field) override {
    return at(field.index() ? *field.index() : schema_.column_named(FieldAccess::name(field).text));
  }

  std::size_t count() override {
    if (count_ != 0) return count_;
    if (format_.kind == Format::Kind::kFixed) return count_ = 1;
    if (!has_quotes_ && !format_.splits_at_blanks)
      return count_ = 1 + static_cast<std::size_t>(std::ranges::count(text(), format_.separator));
    while (at(count_)) ++count_;
    return count_;
  }

  std::string_view decode(std::string_view raw) override {
    if (!has_quotes_ || !raw.starts_with('"')) return raw;
    const std::string_view inside = raw.substr(1, raw.size() - 2);
    const bool has_backslash = format_.escape != '"' && inside.find(format_.escape) != std::string_view::npos;
    if (!has_backslash && inside.find('"') == std::string_view::npos) return inside;
    char* const room = room_for(raw);
    return {room, copy_unquoted(format_, inside, room)};
  }

  std::string hint() override {
    if (count() != 1) return fmt::format(": it has only {}", count());
    return format_.kind == Format::Kind::kFixed ? "" : ": it has only 1" + separator_hint(format_, text());
  }

 private:
  /// The starts of this many fields are kept. Later ones are found by walking on from the last that was asked for.
  static constexpr std::size_t kMostStarts = kKeptBytes / sizeof(std::uint32_t);

  void scan() override {
    starts_.resize(1);
    far_index_ = 0;
    count_ = 0;
    end_ = format_.splits_at_blanks ? text().find_last_not_of(kBlanks) + 1 : text().size();
    has_quotes_ = format_.kind == Format::Kind::kCsv && text().find('"') != std::string_view::npos;
    if (!has_quotes_ && most_fields_ == 0) return;
    if (count() > most_fields_ && most_fields_ != 0) check_surplus();
  }

  std::optional<std::string_view> at(std::size_t index) {
    while (starts_.size() - 1 <= index && starts_.size() <= kMostStarts) {
      if (starts_.back() > end_) return std::nullopt;
      starts_.push_back(static_cast<std::uint32_t>(field_end(starts_.back()) + 1));
    }
    if (index >= kMostStarts) return far_field(index);
    return field_between(starts_[index], starts_[index + 1] - 1);
  }

  [[nodiscard]] std::string_view field_between(std::size_t start, std::size_t end) const {
    if (format_.splits_at_blanks) start = after_blanks(start);
    return {text().data() + start, end - start};
  }

  [[nodiscard]] std::size_t after_blanks(std::size_t start) const {
    return std::min(text().find_first_not_of(kBlanks, start), end_);
  }

  std::optional<std::string_view> far_field(std::size_t index) {
    if (far_index_ == 0 || far_index_ > index) {
      far_index_ = kMostStarts;
      far_start_ = starts_.back();
    }
    for (; far_index_ < index && far_start_ <= end_; ++far_index_) far_start_ = field_end(far_start_) + 1;
    if (far_start_ > end_) return std::nullopt;
    return field_between(far_start_, field_end(far_start_));
  }

  [[nodiscard]] std::size_t field_end(std::size_t start) const {
    if (has_quotes_ && start < text().size() && text()[start] == '"') return quoted_field_end(start);
    if (format_.kind == Format::Kind::kFixed) return text().size();
    if (format_.splits_at_blanks) return std::min(text().find_first_of(kBlanks, after_blanks(start)), end_);
    return std::min(text().find(format_.separator, start), text().size());
  }

  [[nodiscard]] std::size_t quoted_field_end(std::size_t start) const {
    const std::size_t quote = find_closing_quote(format_, text(), start + 1);
    if (quote == std::string_view::npos) {
      throw BadRecord(fmt::format("the quote that opens {} is never closed{}", excerpt(text().substr(start)),
                                  escape_hint(format_, text())));
    }
    if (quote + 1 != text().size() && text()[quote + 1] != format_.separator) {
      throw BadRecord(fmt::format("text follows the closing quote in {}: a quote inside quotes must be {}{}{}",
                                  excerpt(text().substr(start)), format_.escape == '"' ? "doubled" : "escaped",
                                  escape_hint(format_, text()), separator_hint(format_, text().substr(quote + 1, 1))));
    }
    return quote + 1;
  }

  /// A value beyond the header means that some field holds a separator, so the fields after it would be misread.
  void check_surplus() {
    for (std::size_t index = most_fields_; index < count_; ++index) {
      if (decode(at(index).value_or("")).empty()) continue;
      throw BadRecord(fmt::format(
          "the record {} has {} fields, but the header has {}: a field that holds the separator needs {}quotes{}{}",
          excerpt(text()), count_, most_fields_, format_.kind == Format::Kind::kCsv ? "" : "--csv and ",
          escape_hint(format_, text()), schema_.header_hint()));
    }
  }

  const Schema& schema_;
  const Format& format_;
  /// Zero where there is no limit.
  const std::size_t most_fields_;

  bool has_quotes_ = false;
  /// Where the last field ends.
  std::size_t end_ = 0;
  /// Zero until it is known.
  std::size_t count_ = 0;
  /// After the last field comes one more start, which is past the text.
  std::vector<std::uint32_t> starts_{0};
  std::size_t far_index_ = 0;
  std::size_t far_start_ = 0;
};

}  // namespace

std::unique_ptr<FieldParser> make_delimited_parser(const Schema& schema) {
  return std::make_unique<DelimitedParser>(schema);
}

}  // namespace faro::detail
